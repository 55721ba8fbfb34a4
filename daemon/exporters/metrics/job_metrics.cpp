#include "exporters/metrics/job_metrics.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "exporters/metrics/health_metrics.hpp"

namespace sparkwatch {
namespace {

constexpr Family kFindings{"findings_total", "Findings, each counted once, when it is first confirmed."};
constexpr Family kLastFinding{"last_finding_timestamp_seconds", "When the stage of the latest finding completed."};
constexpr Family kActive{"active_findings", "Problems whose alert is being held, with or without an Alertmanager."};
constexpr Family kLost{"lost_seconds_total", "Wall-clock time that fixes would have saved, over final root findings."};
constexpr Family kLostCores{"lost_core_seconds_total",
                            "Core time that fixes would have freed, over final root findings."};
constexpr Family kRuns{"runs_total", "Runs whose logs have ended or were given up."};
constexpr Family kRunDuration{"run_duration_seconds", "How long the latest completed run took."};
constexpr Family kCores{"core_seconds_total", "Allocated core time, by whether it ran tasks."};
constexpr Family kBatchTime{"stream_batch_duration_seconds", "How long the latest micro-batch took."};
constexpr Family kLastBatch{"stream_last_batch_timestamp_seconds", "When the latest micro-batch ended."};
constexpr Family kInputRate{"stream_input_rows_per_second", "The rate at which rows came in."};
constexpr Family kProcessingRate{"stream_processed_rows_per_second", "The rate at which the latest batch worked."};
constexpr Family kBacklog{"stream_backlog", "What the source has that the stream has not read, in the label's unit."};
constexpr Family kWatermarkLag{"stream_watermark_lag_seconds", "How far the watermark was behind the latest batch."};
constexpr Family kStateRows{"stream_state_rows", "Rows in the stream's state."};
constexpr Family kStateBytes{"stream_state_bytes", "Memory that the stream's state takes."};
constexpr Family kLastRun{"last_run_timestamp_seconds", "When the latest run last ended a query."};
constexpr Family kTimeSkew{"task_time_skew_ratio", "Slowest task over the median: the worst of the latest run."};
constexpr Family kBytesSkew{"task_bytes_skew_ratio", "Largest task over the median: the worst of the latest run."};
constexpr Family kFanout{"fanout_ratio", "An operator's output rows over its input: the worst of the latest run."};
constexpr Family kSpill{"spill_bytes_total", "Bytes spilled, by their size in memory and on disk."};
constexpr Family kOperatorRows{"operator_output_rows_total", "Rows that operators put out, in ended queries."};
constexpr Family kOperatorSpill{"operator_spill_bytes_total", "In-memory size of what operators spilled."};
constexpr Family kOperatorTime{"operator_seconds_total", "Task time that operators report as their own."};
constexpr Family kSkipped{"skipped_lines_total", "Log lines that could not be used."};
constexpr Family kDropped{"series_dropped_total", "Updates that the cap on names moved to `other` or pushed out."};

const std::string kOther = "other";

constexpr int64_t kMostOthers = 200;
constexpr size_t kMostUnnamedCosts = 20'000;

// In core-seconds. Lost time counts as that of one more core, since not every finding frees any.
double cost_of(const Tally& tally) {
  double cost = 0;
  for (const auto& [kind, seconds] : tally.lost_seconds) cost += seconds;
  for (const auto& [kind, core_seconds] : tally.lost_core_seconds) cost += core_seconds;
  return cost;
}

Labels labels_of(const Tally::FindingClass& which) {
  const auto& [kind, cause, severity] = which;
  return {{"kind", kind}, {"cause", cause}, {"severity", name_of(severity)}};
}

double in_seconds(int64_t ms) { return static_cast<double>(ms) / kSecondMs; }

void expose_runs(Exposition& out, const Labels& job, const Tally& tally) {
  for (const auto& [kind, seconds] : tally.lost_core_seconds) out.add(kLostCores, seconds, job, {{"kind", kind}});
  for (const auto& [status, count] : tally.runs) out.add(kRuns, count, job, {{"status", status}});
  if (tally.latest_completed) out.add(kRunDuration, in_seconds(tally.latest_completed->second), job);
  for (size_t state = 0; state < tally.core_ms.size(); ++state) {
    if (tally.core_ms.at(state) == 0) continue;
    out.add(kCores, in_seconds(tally.core_ms.at(state)), job,
            state < kIdleNames.size() ? Labels{{"state", "idle"}, {"reason", kIdleNames.at(state)}}
                                      : Labels{{"state", "busy"}});
  }
}

void expose_stream(Exposition& out, const Labels& job, const std::string& name, const Stream& stream) {
  if (!stream.active || !stream.latest) return;
  const BatchProgress& batch = *stream.latest;
  const Labels which{{"stream", name}};
  out.add(kBatchTime, in_seconds(batch.duration_ms), job, which);
  out.add_time(kLastBatch, batch.ended_at(), job, which);
  out.add(kInputRate, stream.idle ? 0 : batch.input_rate, job, which);
  out.add(kProcessingRate, stream.idle ? 0 : batch.processing_rate, job, which);
  out.add(kStateRows, batch.state_rows, job, which);
  out.add(kStateBytes, batch.state_bytes, job, which);
  if (batch.watermark > 0) out.add(kWatermarkLag, in_seconds(batch.started_at - batch.watermark), job, which);
  if (!batch.backlog) return;
  const auto [unit, amount] = *batch.backlog;
  const char* unit_name = std::array{"offsets", "bytes", "seconds"}.at(static_cast<size_t>(unit));
  out.add(kBacklog, stream.idle ? 0 : amount / (unit == Backlog::Unit::ms ? kSecondMs : 1), job,
          {{"stream", name}, {"unit", unit_name}});
}

void expose_job(Exposition& out, const Labels& job, const Tally& tally, std::map<Tally::FindingClass, int64_t> active) {
  for (const auto& [which, findings] : tally.findings) {
    out.add(kFindings, findings.count, job, labels_of(which));
    out.add_time(kLastFinding, findings.latest_at, job, labels_of(which));
    active.try_emplace(which, 0);
  }
  for (const auto& [which, count] : active) out.add(kActive, count, job, labels_of(which));
  for (const auto& [kind, seconds] : tally.lost_seconds) out.add(kLost, seconds, job, {{"kind", kind}});
  expose_runs(out, job, tally);
  for (const auto& [name, stream] : tally.streams) expose_stream(out, job, name, stream);
  out.add(kSpill, tally.memory_spill_bytes, job, {{"medium", "memory"}});
  out.add(kSpill, tally.disk_spill_bytes, job, {{"medium", "disk"}});
  for (const auto& [name, figures] : tally.operators) {
    const Labels which{{"operator", name}};
    if (figures.rows > 0) out.add(kOperatorRows, figures.rows, job, which);
    if (figures.spill_bytes > 0) out.add(kOperatorSpill, figures.spill_bytes, job, which);
    if (figures.seconds > 0) out.add(kOperatorTime, figures.seconds, job, which);
  }
  if (const auto& run_key = tally.latest_run) {
    out.add_time(kLastRun, run_key->latest_at, job);
    out.add(kTimeSkew, run_key->worst.task_time_skew, job);
    out.add(kBytesSkew, run_key->worst.task_bytes_skew, job);
    out.add(kFanout, run_key->worst.fanout, job);
  }
}

}  // namespace

void JobMetrics::configure(const MetricOptions& options) {
  const std::scoped_lock lock(mutex_);
  options_ = options;
  worth_to_beat_.reset();
  while (named_jobs() > options_.max_app_names) drop_name(least_worth_a_name());
}

void JobMetrics::add(const std::map<Job, Tally>& tallies, const SkippedLines& skipped, Timestamp now) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [labels, tally] : tallies) {
    auto& [counted_as, job] = entry_for(labels, tally.live, cost_of(tally), now);
    if (counted_as != labels.all) ++dropped_;
    job.tally.add(tally);
  }
  for (const auto& [reason, count] : skipped) skipped_[reason] += count;
}

void JobMetrics::expire(std::span<const HeldAlert> held, Timestamp now) {
  const std::scoped_lock lock(mutex_);
  for (const HeldAlert& alert : held) entry_for(alert.job, true, 0, now);
  std::erase_if(jobs_, [&](const auto& job) { return now - job.second.updated_at > options_.expire_after_ms; });
  // Costs halve in a day, so that a job that has been fixed gives way.
  const auto elapsed_ms = static_cast<double>(std::max<int64_t>(now - std::exchange(faded_at_, now), 0));
  const double fading = elapsed_ms > kDayMs ? 1 : std::exp2(-elapsed_ms / kDayMs);
  for (auto& [labels, job] : jobs_) job.cost *= fading;
  for (auto& [key, cost] : unnamed_costs_) cost *= fading;
  worth_to_beat_.reset();
}

void JobMetrics::expose(Exposition& exposition, std::span<const HeldAlert> held, Timestamp now) {
  const std::scoped_lock lock(mutex_);
  std::map<Labels, std::map<Tally::FindingClass, int64_t>> active;
  for (const HeldAlert& alert : held) {
    ++active[entry_for(alert.job, true, 0, now).first][{alert.kind, alert.cause, alert.severity}];
  }
  for (auto& [labels, job] : jobs_) {
    expose_job(exposition, labels, job.tally, std::move(active[labels]));
    job.was_scraped = true;
  }
  for (const SkipReason reason : {SkipReason::malformed, SkipReason::too_long, SkipReason::too_deep}) {
    exposition.add(kSkipped, skipped_[reason], {{"reason", name_of(reason)}});
  }
  exposition.add(kDropped, dropped_);
  for (const auto& [directory, delays] : read_delays_) {
    exposition.add_histogram({"read_delay_seconds", "The time from a stage's end until it was read from its log."},
                             delays.Collect(), directory_label(directory));
  }
}

void JobMetrics::add_read_delay(const std::string& directory, int64_t delay_ms) {
  static const std::vector<double> kBounds{1, 5, 15, 60, 300, 900, 3600, 21600};
  const std::scoped_lock lock(mutex_);
  prometheus::Histogram& delays = read_delays_.try_emplace(directory, kBounds).first->second;
  delays.Observe(static_cast<double>(std::max<int64_t>(delay_ms, 0)) / kSecondMs);  // the driver's clock may be ahead
}

JobMetrics::Jobs::value_type& JobMetrics::entry_for(const Job& job, bool live, double more_cost, Timestamp now) {
  auto named = jobs_.find(job.all);
  if (named != jobs_.end()) {
    named->second.cost += more_cost;
  } else if (job.app_name() != kOther) {
    const uint64_t key = hash_of(job.all);
    const auto earlier = unnamed_costs_.extract(key);
    const double cost = more_cost + (earlier.empty() ? 0 : earlier.mapped());
    if (make_room(live, cost)) {
      named = jobs_.try_emplace(job.all, Entry{.directory = job.directory, .cost = cost}).first;
    } else {
      note_unnamed(key, cost);
    }
  }
  Jobs::value_type& entry = named == jobs_.end() ? other_entry_for(job) : *named;
  entry.second.updated_at = now;
  entry.second.tally.live |= live;
  return entry;
}

// Labels come from logs, as names do, so past a limit `other` has only its directory's.
JobMetrics::Jobs::value_type& JobMetrics::other_entry_for(const Job& job) {
  Labels labels = job.all;
  labels["app_name"] = kOther;
  if (!jobs_.contains(labels) && std::ssize(jobs_) - named_jobs() >= kMostOthers) {
    labels = job.directory;
    labels["app_name"] = kOther;
  }
  return *jobs_.try_emplace(std::move(labels), Entry{.is_other = true}).first;
}

// Jobs that last ran months ago must not keep today's jobs out. Among equals it takes twice the cost, or names would
// come and go.
bool JobMetrics::make_room(bool live, double cost) {
  if (std::pair(live, cost) <= worth_to_beat_) return false;
  if (named_jobs() < options_.max_app_names) return true;
  const auto least = least_worth_a_name();
  worth_to_beat_ = {least->second.tally.live, 2 * least->second.cost};
  if (std::pair(live, cost) <= worth_to_beat_) return false;
  worth_to_beat_.reset();
  drop_name(least);
  return true;
}

JobMetrics::Jobs::iterator JobMetrics::least_worth_a_name() {
  return std::ranges::min_element(jobs_, {}, [](const Jobs::value_type& job) {
    const Entry& entry = job.second;
    const Tally& tally = entry.tally;
    return std::tuple(entry.is_other, tally.live, entry.cost, tally.latest_run ? tally.latest_run->latest_at : 0);
  });
}

void JobMetrics::drop_name(Jobs::iterator entry) {
  const auto dropped = jobs_.extract(entry);
  const Entry& job = dropped.mapped();
  note_unnamed(hash_of(dropped.key()), job.cost);
  ++dropped_;
  if (job.was_scraped) return;  // Prometheus has its counts, and would take them for new ones
  Entry& other = other_entry_for({dropped.key(), job.directory}).second;
  other.tally.add(job.tally);
  other.updated_at = std::max(other.updated_at, job.updated_at);
}

void JobMetrics::note_unnamed(uint64_t job_key, double cost) {
  if (cost > 0) unnamed_costs_[job_key] = cost;
  if (unnamed_costs_.size() <= kMostUnnamedCosts) return;
  // The cheaper half goes at once, or every run of a large fleet would pay for a search.
  std::vector<std::pair<double, uint64_t>> jobs;
  for (const auto& [key, each] : unnamed_costs_) jobs.emplace_back(each, key);
  const auto middle = jobs.begin() + std::ssize(jobs) / 2;
  std::ranges::nth_element(jobs, middle);
  std::for_each(jobs.begin(), middle, [&](const auto& job) { unnamed_costs_.erase(job.second); });
}

int64_t JobMetrics::named_jobs() const {
  return std::ranges::count_if(jobs_, [](const auto& job) { return !job.second.is_other; });
}

}  // namespace sparkwatch
