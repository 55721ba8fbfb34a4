#include "recorder/log_recorder.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdio>

#include "api/finding_json.hpp"
#include "model/hash.hpp"
#include "pipeline/clock.hpp"
#include "recorder/unsaved_findings.hpp"
#include "store/log_table.hpp"
#include "store/query_table.hpp"
#include "store/search.hpp"
#include "text/finding_text.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kHistoryAfterMs = kHourMs;
constexpr int kMostSkippedLinesNamed = 5;

class Reading : public FollowReceiver {
 public:
  Reading(DaemonState& state, LogKey key) : state_(state), key_(std::move(key)) {
    state_.transact([&](Database& database) {
      log_ = load_log(database, key_).value_or(LogRecord{.found_at = wall_clock()});
      if (log_.run_key != 0) tentative_ = load_tentative(database, log_.run_key);
    });
  }

  void on_review(const Review& review) override {
    const Query& query = review.query;
    const JobLabels job = labels_for(review.run, query);
    const bool live = query.latest_event_at >= history_before();
    if (live) note_completed(subjects_, review, job);
    const bool is_replay = review.position < log_.mark;
    keeper_.on_review(context_of(review.run), review, is_replay);
    if (is_replay) return;

    for (const std::string& id : review.withdrawn) withdraw(id);
    if (review.final) withdraw_tentative(unit_of(query));
    for (const Finding& finding : review.findings) note(review, finding, job);
    Tally& tally = unsaved_.tallies[job];
    tally.live |= live;
    if (review.final && query.status != Status::running) {
      tally.add_query(log_.run_key, review.run, query);
    }
  }

  void on_stage(const Run& run, const StageSummary& stage, Position position) override {
    identify(run);
    // A stage that was given up while running comes again if its log grows.
    if (position < log_.mark || stage.status == Status::running) return;
    // What was there before the directory was first watched was not delayed.
    if (run.latest_event_at > (log_.in_first_scan ? log_.found_at : 0)) {
      state_.metrics().add_read_delay(key_.directory, wall_clock() - run.latest_event_at);
    }
    if (stage.volume.memory_spill_bytes == 0 && stage.volume.disk_spill_bytes == 0) return;
    Tally& tally = unsaved_.tallies[labels_for(run, {})];
    tally.live |= run.latest_event_at >= history_before();
    tally.add_stage(stage);
  }

  void on_skipped_line(const SkippedLine& line, Position position) override {
    if (position < log_.mark) return;
    ++unsaved_.skipped[line.reason];
    if (lines_named_ == kMostSkippedLinesNamed) return;
    spdlog::warn("{}:{}: skipped: {}{}", line.file, line.line, line.detail,
                 ++lines_named_ == kMostSkippedLinesNamed ? "; any more in this log are only counted" : "");
  }

  void commit(const Run& run, Position end, std::optional<uint64_t> finished) override {
    if (!run.id.empty()) identify(run);
    const bool advanced = log_.mark < end;
    if (identified_) keeper_.flush(context_of(run));
    // What closing a log yields lies at the mark itself, and was recorded when it first finished.
    if (!advanced && log_.finished) unsaved_ = {};
    if (!advanced && !finished && unsaved_.findings.empty()) return;

    if (finished && (advanced || !log_.finished) && run.started_at != 0) {
      for (const std::string& gap : run.gaps) spdlog::warn("{}/{}: {}", key_.directory, key_.name, gap);
    }
    log_.mark = std::max(log_.mark, end);
    log_.finished = finished;
    const bool ended = finished && run.status != Status::running;
    state_.transact([&](Database& database) { save(database, run, ended); });
    state_.metrics().add(unsaved_.tallies, unsaved_.skipped, wall_clock());
    // Nothing depends on standard output, so a closed one is no reason to fail.
    if (const std::string news = unsaved_.findings.news(); !news.empty()) {
      std::fwrite(news.data(), 1, news.size(), stdout);
      std::fflush(stdout);
    }
    unsaved_ = {};
  }

 private:
  struct Unsaved {
    UnsavedFindings findings;
    std::vector<KeptChange> queries;  // packed
    std::map<JobLabels, Tally> tallies;
    SkippedLines skipped;
  };

  [[nodiscard]] Timestamp history_before() const { return log_.in_first_scan ? log_.found_at - kHistoryAfterMs : 0; }

  // The stored mark holds only for the run that it was made for. Any other has just arrived.
  void identify(const Run& run) {
    if (std::exchange(identified_, true)) return;
    const uint64_t run_key = stable_hash(run.identity(), stable_hash(key_.name, stable_hash(key_.directory)));
    // A log whose first part has been cleaned away no longer says which run it is.
    if (run_key == log_.run_key || (log_.run_key != 0 && run.id.empty())) return;
    if (log_.run_key != 0) log_ = {.found_at = wall_clock()};
    log_ = {.found_at = log_.found_at, .in_first_scan = log_.in_first_scan, .run_key = run_key};
    tentative_.clear();
  }

  void take_up_settings(const Run& run) {
    identify(run);
    auto current = state_.settings();
    if (current == settings_) return;
    settings_ = std::move(current);
    directory_ = settings_->directory_of(key_.directory);
    links_ = settings_->links_for(directory_);
    app_name_ = settings_->labeller.app_name(run.name);
  }

  PageContext context_of(const Run& run) {
    if (!settings_) take_up_settings(run);
    return {run, log_.run_key, app_name_, links_.history_server};
  }

  JobLabels labels_for(const Run& run, const Query& query) {
    take_up_settings(run);
    return settings_->labeller.job(app_name_, directory_.labels, run, query);
  }

  void note(const Review& review, const Finding& finding, const JobLabels& job) {
    const Run& run = review.run;
    const bool streaming = review.query.batch.has_value();
    const int64_t query_key = keeper_.query_of(finding, review.query);
    UnsavedFindings::Item item{.record = {.id = finding.id,
                                          .kind = finding.kind,
                                          .entry = {.application_id = run.id,
                                                    .app_name = app_name_,
                                                    .query_key = query_key,
                                                    .lost_ms = lost_ms_of(finding.lost_seconds),
                                                    .searchable = searchable_text(finding, run),
                                                    .json = finding_json(finding, context_of(run), query_key,
                                                                         observed_at(finding, review.query))},
                                          .tentative = !review.final,
                                          .open = !review.final || streaming || review.query.status == Status::running},
                               .sighting = sight(review, finding, log_.run_key, job, links_, query_key),
                               .cause = finding.cause,
                               .confirmed = !finding.provisional,
                               .final_lost_seconds = review.final ? finding.lost_seconds.value_or(0) : 0};
    note_lateness(item.sighting, run, wall_clock());
    static const Terminal kOutput = Terminal::of(STDOUT_FILENO);
    if (is_notable(item.sighting.version)) item.text = finding_text(finding, review, kOutput) + "\n";
    if (!review.final) tentative_[finding.id] = unit_of(review.query);
    unsaved_.findings.put(std::move(item));
  }

  std::optional<int64_t> stored_query_key(const std::string& id) {
    std::optional<int64_t> key;
    state_.transact([&](Database& database) { key = load_query_key(database, log_.run_key, id); });
    return key;
  }

  void withdraw(const std::string& id) {
    tentative_.erase(id);
    unsaved_.findings.withdraw(id);
  }

  // The pipeline cannot withdraw what it said before a restart. Those that still stand are put back after this.
  void withdraw_tentative(int64_t unit) {
    std::erase_if(tentative_, [&](const auto& finding) {
      if (finding.second == unit) unsaved_.findings.withdraw(finding.first);
      return finding.second == unit;
    });
  }

  void save(Database& database, const Run& run, bool ended) {
    const Timestamp saved_at = wall_clock();
    if (identified_) save_application(database, context_of(run), keeper_.query_count(), saved_at);
    unsaved_.findings.save(database, log_.run_key, unsaved_.tallies, saved_at);
    save_queries(database, {log_.run_key, app_name_, history_before(), saved_at}, unsaved_.queries);
    if (ended) close_findings(database, log_.run_key);
    save_log(database, key_, log_);
    state_.alerts().decide([&](AlertPolicy& policy, Timestamp now) {
      unsaved_.findings.notify(policy, log_.run_key, history_before(), now);
      if (ended) policy.end_run({subjects_, run.started_at, log_.found_at}, now);
    });
  }

  DaemonState& state_;
  LogKey key_;
  LogRecord log_;
  bool identified_ = false;
  std::shared_ptr<const DaemonSettings> settings_;
  WatchedDirectory directory_;
  Links links_;
  std::string app_name_;
  std::map<std::string, int64_t> tentative_;
  std::set<uint64_t> subjects_;
  int lines_named_ = 0;
  Unsaved unsaved_;
  QueryKeeper keeper_{[this](KeptChange change) { unsaved_.queries.push_back(packed(std::move(change))); },
                      [this](const std::string& id) { return stored_query_key(id); }};
};

}  // namespace

std::vector<KnownLog> LogRecorder::known_logs(const std::string& directory) {
  std::vector<KnownLog> logs;
  state_.transact([&](Database& database) { logs = load_known_logs(database, directory); });
  return logs;
}

void LogRecorder::on_scan(const std::string& directory, const std::vector<std::string>& added,
                          const std::vector<std::string>& removed) {
  const Shard shard = state_.settings()->config.analysis.shard;
  state_.transact([&](Database& database) { save_scan(database, directory, shard, added, removed, wall_clock()); });
}

std::unique_ptr<FollowReceiver> LogRecorder::open(const LogKey& log) { return std::make_unique<Reading>(state_, log); }

}  // namespace sparkwatch
