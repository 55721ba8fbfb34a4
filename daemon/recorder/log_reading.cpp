#include "recorder/log_reading.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "model/hash.hpp"
#include "pipeline/clock.hpp"
#include "store/run_table.hpp"

namespace sparkwatch {
namespace {

constexpr int kMostSkippedLinesNamed = 5;

// What closing a log yields lies at the mark itself.
bool goes_beyond(const RunMark& reached, const RunMark& mark) {
  return mark.end < reached.end || (mark.end == reached.end && !mark.closed);
}

}  // namespace

LogReading::LogReading(DaemonState& state, LogKey key) : state_(state), key_(std::move(key)) {
  state_.read([&](Database& database) {
    log_ = load_log(database, key_).value_or(LogRecord{.found_at = wall_clock()});
    mark_ = load_mark(database, log_.run_key);
  });
}

// More in an earlier part can change any result. What is final is then recorded again, and each finding's stored
// progress keeps it from being counted or sent twice.
bool LogReading::was_recorded(Position position, bool final) const {
  return position < mark_.end && !(final && earlier_part_has_grown_);
}

void LogReading::on_review(const Review& review) {
  refresh(review.run);
  const bool is_replay = was_recorded(review.position, review.final);
  storage_.on_review(review, is_replay);
  const auto query_key = [&](const Finding& finding) { return storage_.query_key(finding, review.query); };
  alerts_.on_review(review, query_key, is_replay);
  if (is_replay) return;
  counts_.on_review(review, job_of(review.run, review.query));
}

void LogReading::on_run_review(const RunReview& review) {
  refresh(review.run);
  const bool is_replay = was_recorded(review.position, review.final);
  alerts_.on_run_review(review, is_replay);
  if (review.final) storage_.flush(review.run);  // so that no page is drawn while other logs wait to commit
  if (is_replay) return;
  storage_.on_run_review(review);
  counts_.on_run_review(review, job_of(review.run, {}));
}

void LogReading::on_stage(const Run& run, const StageSummary& stage, Position position) {
  refresh(run);
  // A stage that was given up while running comes again if its log grows.
  if (position < mark_.end || stage.status == Status::running) return;
  // What was there before the directory was first watched, or is history, was not delayed.
  if (run.latest_event_at > (log_.in_first_scan ? log_.found_at : log_.history_before)) {
    state_.metrics().add_read_delay(key_.directory, wall_clock() - run.latest_event_at);
  }
  counts_.on_stage(run, stage, position);
}

void LogReading::on_skipped_line(const SkippedLine& line, Position position) {
  if (position < mark_.end) return;
  counts_.on_skipped_line(line, position);
  if (lines_named_ == kMostSkippedLinesNamed) return;
  spdlog::warn("{}:{}: skipped: {}{}", line.file, line.line, line.detail,
               ++lines_named_ == kMostSkippedLinesNamed ? "; any more in this log are only counted" : "");
}

void LogReading::on_open_run(const OpenRun& open) {
  if (!identified_) return;
  if (is_handed_over_) throw OtherShardsLog();
  refresh(open.run);
  history_.check(open);
}

// In a backlog, the next attempt's log may be listed but not read yet. Spark ends its name with the attempt's number.
bool LogReading::has_later_attempt(const Run& run) {
  const std::string attempt = run.attempt.value_or("");
  int32_t number = 0;
  std::from_chars(attempt.data(), attempt.data() + attempt.size(), number);
  std::optional<LogKey> next;
  if (key_.name.ends_with("_" + attempt)) {
    next = {key_.directory,
            key_.name.substr(0, key_.name.size() - attempt.size()) + std::to_string(number + int64_t{1})};
  }
  bool found = false;
  state_.read([&](Database& database) {
    found = (next && load_log(database, *next)) || sparkwatch::has_later_attempt(database, run);
  });
  return found;
}

void LogReading::commit(const Run& run, Position end, std::optional<uint64_t> finished) {
  if (!run.id.empty() && !identified_) refresh(run);
  if (identified_) storage_.flush(run);
  if (!finished && end <= mark_.end && !storage_.has_findings() && !earlier_part_has_grown_) return;

  const RunMark reached{end, finished.has_value(), files_.size_before(end.part)};
  if (finished && goes_beyond(reached, mark_) && run.started_at != 0) {
    for (const std::string& gap : run.gaps) spdlog::warn("{}/{}: {}", key_.directory, key_.name, gap);
  }
  log_.finished = finished;
  state_.transact([&](Database& database) { save(database, run, reached); }, [this] { announce(); });
}

void LogReading::announce() {
  counts_.publish(state_.metrics());
  alerts_.print();
  clear();
  if (log_.finished) state_.continue_trimming();
}

void LogReading::pass_over(uint64_t finished) {
  log_.finished = finished;
  log_.of_other_shard = true;
  log_.kept_if_started_before = 0;
  state_.transact([&](Database& database) { save_log(database, key_, log_); });
}

void LogReading::identify(const Run& run) {
  // By the name alone, so that a change of labels moves no job. A log that has lost its start stays where it was.
  const bool stays = run.id.empty() && (log_.run_key != 0 || log_.of_other_shard);
  log_.of_other_shard =
      stays ? log_.of_other_shard : !state_.settings()->config.analysis.shard.owns(run.job.app_name());
  if (std::exchange(log_.of_other_shard, false)) {
    is_handed_over_ = log_.kept_if_started_before > std::max<Timestamp>(run.started_at, 0);
    if (!is_handed_over_) throw OtherShardsLog();
  }
  // The key of a run that has no id, and the one that schema 1 gave to every run.
  const uint64_t by_place = stable_hash(run.identity(), stable_hash(key_.name, stable_hash(key_.directory)));
  state_.read([&](Database& database) {
    // A log whose first part has been cleaned away no longer says which run it is.
    if (log_.run_key != by_place && (log_.run_key == 0 || !run.id.empty())) {
      const uint64_t run_key = run.id.empty() ? by_place : key_of_run(database, run.identity());
      if (log_.run_key != 0 && log_.run_key != run_key) log_ = replacement_of(log_, state_.earliest_now());
      log_.run_key = run_key;
    }
    mark_ = load_mark(database, log_.run_key);
    earlier_part_has_grown_ = mark_.earlier_bytes && files_.size_before(mark_.end.part) > *mark_.earlier_bytes;
    recorded_.key = log_.run_key;
    recorded_.history_before = log_.history_before;
    storage_.resume(database, earlier_part_has_grown_);
  });
}

void LogReading::refresh(const Run& run) {
  if (!std::exchange(identified_, true)) identify(run);
  auto current = state_.settings();
  if (current == recorded_.settings) return;
  recorded_.directory = current->directory_of(key_.directory);
  recorded_.links = current->links_for(recorded_.directory);
  recorded_.history_server = recorded_.links.history_server;
  recorded_.settings = std::move(current);
}

// Copies of a log can be read side by side, so only this transaction can tell which part of the reading is new.
void LogReading::save(Database& database, const Run& run, const RunMark& reached) {
  save_log(database, key_, log_);
  if (!identified_) return;
  const RunMark stored = load_mark(database, recorded_.key);
  const bool was_overtaken = stored != mark_;
  if (goes_beyond(reached, stored) || earlier_part_has_grown_) {
    counts_.drop_before(stored.end);
    record(database, run, reached.closed && run.has_ended());
    earlier_part_has_grown_ &= reached.end < stored.end;
    mark_ = earlier_part_has_grown_ ? stored : reached;
  } else {
    clear();
    mark_ = stored;
  }
  save_mark(database, recorded_.key, mark_);
  if (was_overtaken) storage_.resume(database);
}

void LogReading::record(Database& database, const Run& run, bool ended) {
  ProgressById progress = storage_.load_progress(database);
  const RunUpdate update = alerts_.take_update(run, log_.finished.has_value(), storage_.withdrawn(), progress);
  counts_.count_findings(progress);
  storage_.save(database, run, progress, ended);
  counts_.count_run(database, run, log_.finished.has_value());
  if (log_.finished) history_.finish(database, run);
  state_.alerts().decide([&](AlertPolicy& policy, Timestamp now) { policy.update(update, now); });
}

void LogReading::clear() {
  storage_.clear();
  alerts_.clear();
  counts_.clear();
}

}  // namespace sparkwatch
