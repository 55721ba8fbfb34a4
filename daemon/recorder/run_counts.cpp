#include "recorder/run_counts.hpp"

#include <algorithm>
#include <utility>

#include "pipeline/clock.hpp"
#include "store/run_table.hpp"

namespace sparkwatch {

void RunCounts::on_review(const Review& review, const Job& job) {
  for (const Finding& finding : review.findings) put(finding, job, review.final);
  Tally& tally = tallies_[{review.position, job}];
  tally.live |= review.query.latest_event_at >= recorded_.history_before;
  if (review.final && review.query.status != Status::running) tally.add_query(recorded_.key, review.run, review.query);
}

void RunCounts::on_run_review(const RunReview& review, const Job& job) {
  for (const Finding& finding : review.findings) {
    put(finding, job, review.final);
    finding_tallies_[job].live |= review.run.latest_event_at >= recorded_.history_before;
  }
}

void RunCounts::on_stage(const Run& run, const StageSummary& stage, Position position) {
  if (stage.volume.memory_spill_bytes == 0 && stage.volume.disk_spill_bytes == 0) return;
  Tally& tally = tallies_[{position, run.job}];
  tally.live |= run.latest_event_at >= recorded_.history_before;
  tally.add_stage(stage);
}

void RunCounts::count_findings(ProgressById& progress) {
  for (const auto& [id, finding] : findings_) {
    const auto found = progress.find(id);
    if (found == progress.end()) continue;  // withdrawn since
    FindingProgress& done = found->second;
    Tally& tally = finding_tallies_[finding.job];
    if (finding.confirmed && !std::exchange(done.counted, true)) {
      tally.add_finding({finding.kind, finding.cause, done.version.severity}, {1, done.version.observed_at});
    }
    // A stream's finding comes again and again, each time with its loss so far.
    if (done.version.root && finding.final_lost_seconds > done.counted_lost_seconds) {
      tally.lost_seconds[finding.kind] += finding.final_lost_seconds - done.counted_lost_seconds;
      done.counted_lost_seconds = finding.final_lost_seconds;
    }
    if (done.version.root && finding.final_lost_core_seconds > done.counted_lost_core_seconds) {
      tally.lost_core_seconds[finding.kind] += finding.final_lost_core_seconds - done.counted_lost_core_seconds;
      done.counted_lost_core_seconds = finding.final_lost_core_seconds;
    }
  }
}

void RunCounts::count_run(Database& database, const Run& run, bool finished) {
  const Account& account = run.account;
  const bool has_account_news =
      std::exchange(counted_allocated_ms_, account.allocated_core_ms) != account.allocated_core_ms || finished;
  if (run.started_at == 0 || (!has_account_news && run.streams.empty())) return;
  Tally& tally = finding_tallies_[job_of(run, {})];
  tally.live |= run.latest_event_at >= recorded_.history_before;
  for (const auto& [id, stream] : run.streams) {
    if (stream.name.empty()) continue;
    Stream latest = stream;
    latest.active &= !finished;
    tally.add_stream(label_value(stream.name), latest);
  }
  if (!has_account_news) return;

  CountedRun counted = load_counted(database, recorded_.key);
  for (size_t state = 0; state < counted.core_ms.size(); ++state) {
    const int64_t ms = state < kIdleNames.size() ? account.idle_core_ms.at(state) : account.busy_core_ms;
    const int64_t more_ms = std::max<int64_t>(ms - counted.core_ms.at(state), 0);
    tally.core_ms.at(state) += more_ms;
    counted.core_ms.at(state) += more_ms;
  }
  const int64_t status_bit = int64_t{1} << static_cast<unsigned>(run.status);
  if (finished && (counted.statuses & status_bit) == 0) {
    counted.statuses |= status_bit;
    ++tally.runs[run.was_retried ? "retried" : name_of(run.status)];
    if (run.status == Status::completed) tally.latest_completed = {run.started_at, run.duration_ms()};
  }
  save_counted(database, recorded_.key, counted);
}

void RunCounts::drop_before(Position position) {
  std::erase_if(tallies_, [&](const auto& tally) { return tally.first.first < position; });
  std::erase_if(skipped_, [&](const auto& line) { return line.first < position; });
}

void RunCounts::publish(JobMetrics& metrics) const {
  std::map<Job, Tally> by_job = finding_tallies_;
  for (const auto& [place, tally] : tallies_) by_job[place.second].add(tally);
  SkippedLines skipped;
  for (const auto& [position, reason] : skipped_) ++skipped[reason];
  metrics.add(by_job, skipped, wall_clock());
}

void RunCounts::clear() {
  findings_.clear();
  tallies_.clear();
  finding_tallies_.clear();
  skipped_.clear();
}

void RunCounts::put(const Finding& finding, const Job& job, bool final) {
  findings_[finding.id] = {.job = job,
                           .kind = finding.kind,
                           .cause = finding.cause,
                           .confirmed = !finding.provisional,
                           .final_lost_seconds = final ? finding.lost_seconds.value_or(0) : 0,
                           .final_lost_core_seconds = final ? finding.lost_core_seconds.value_or(0) : 0};
}

}  // namespace sparkwatch
