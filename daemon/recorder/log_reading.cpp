#include "recorder/log_reading.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "model/hash.hpp"
#include "pipeline/clock.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kHistoryAfterMs = kHourMs;
constexpr int kMostSkippedLinesNamed = 5;

}  // namespace

LogReading::LogReading(DaemonState& state, LogKey key) : state_(state), key_(std::move(key)) {
  state_.transact(
      [&](Database& database) { log_ = load_log(database, key_).value_or(LogRecord{.found_at = wall_clock()}); });
}

void LogReading::on_review(const Review& review) {
  refresh(review.run);
  const JobLabels job = recorded_.labels(review.run, review.query);
  const bool is_replay = review.position < log_.mark;
  alerts_.note_query(review, job);
  storage_.on_review(review, is_replay);
  if (is_replay) return;
  for (const Finding& finding : review.findings) {
    alerts_.put(review, finding, job, storage_.query_key(finding, review.query));
  }
  counts_.on_review(review, job);
}

void LogReading::on_stage(const Run& run, const StageSummary& stage, Position position) {
  refresh(run);
  // A stage that was given up while running comes again if its log grows.
  if (position < log_.mark || stage.status == Status::running) return;
  // What was there before the directory was first watched was not delayed.
  if (run.latest_event_at > (log_.in_first_scan ? log_.found_at : 0)) {
    state_.metrics().add_read_delay(key_.directory, wall_clock() - run.latest_event_at);
  }
  counts_.on_stage(run, stage);
}

void LogReading::on_skipped_line(const SkippedLine& line, Position position) {
  if (position < log_.mark) return;
  counts_.on_skipped_line(line);
  if (lines_named_ == kMostSkippedLinesNamed) return;
  spdlog::warn("{}:{}: skipped: {}{}", line.file, line.line, line.detail,
               ++lines_named_ == kMostSkippedLinesNamed ? "; any more in this log are only counted" : "");
}

void LogReading::commit(const Run& run, Position end, std::optional<uint64_t> finished) {
  if (!run.id.empty() && !identified_) refresh(run);
  const bool advanced = log_.mark < end;
  if (identified_) storage_.flush(run);
  // What closing a log yields lies at the mark itself, and was recorded when it first finished.
  if (!advanced && log_.finished) clear();
  if (!advanced && !finished && !storage_.has_findings()) return;

  if (finished && (advanced || !log_.finished) && run.started_at != 0) {
    for (const std::string& gap : run.gaps) spdlog::warn("{}/{}: {}", key_.directory, key_.name, gap);
  }
  log_.mark = std::max(log_.mark, end);
  log_.finished = finished;
  state_.transact([&](Database& database) { save(database, run, finished && run.status != Status::running); });
  counts_.publish(state_.metrics());
  alerts_.print();
  clear();
}

// The stored mark holds only for the run that it was made for. Any other has just arrived.
void LogReading::identify(const Run& run) {
  const uint64_t run_key = stable_hash(run.identity(), stable_hash(key_.name, stable_hash(key_.directory)));
  // A log whose first part has been cleaned away no longer says which run it is.
  const bool is_known = run_key == log_.run_key || (log_.run_key != 0 && run.id.empty());
  if (!is_known) {
    if (log_.run_key != 0) log_ = {.found_at = wall_clock()};
    log_ = {.found_at = log_.found_at, .in_first_scan = log_.in_first_scan, .run_key = run_key};
  }
  recorded_.key = log_.run_key;
  recorded_.history_before = log_.in_first_scan ? log_.found_at - kHistoryAfterMs : 0;
  if (is_known) state_.transact([&](Database& database) { storage_.resume(database); });
}

void LogReading::refresh(const Run& run) {
  if (!std::exchange(identified_, true)) identify(run);
  auto current = state_.settings();
  if (current == recorded_.settings) return;
  recorded_.directory = current->directory_of(key_.directory);
  recorded_.links = current->links_for(recorded_.directory);
  recorded_.app_name = current->labeller.app_name(run.name);
  recorded_.settings = std::move(current);
}

void LogReading::save(Database& database, const Run& run, bool ended) {
  save_log(database, key_, log_);
  if (!identified_) return;
  ProgressById progress = storage_.load_progress(database);
  alerts_.withdraw(storage_.withdrawn());
  alerts_.update_versions(progress);
  counts_.count_findings(progress);
  storage_.save(database, run, progress, ended);
  state_.alerts().decide([&](AlertPolicy& policy, Timestamp now) {
    alerts_.notify(policy, now);
    if (ended) alerts_.end_run(policy, run, log_.found_at, now);
  });
}

void LogReading::clear() {
  storage_.clear();
  alerts_.clear();
  counts_.clear();
}

}  // namespace sparkwatch
