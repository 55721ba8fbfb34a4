#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "detectors/history.hpp"
#include "model/statistics.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch::kinds::overrun {
namespace {

using enum Threshold::Type;

constexpr Threshold kFactor{"factor", factor, 2, "Minimum ratio of the time so far to the job's usual duration."};
constexpr Threshold kLeastExtra{"least_extra", duration, 30 * kSecondMs, "Minimum time beyond the usual duration."};
constexpr Threshold kLeastRuns{"least_runs", count, 5, "Minimum number of earlier runs with similar queries."};
constexpr std::array kThresholds{&kFactor, &kLeastExtra, &kLeastRuns};
constexpr double kDeviations = 4;

struct QuerySoFar {
  QuerySummary query;
  int64_t ms = 0;
  bool is_open = false;
};

using QueriesSoFar = std::map<std::string, QuerySoFar>;  // by shape

QueriesSoFar queries_of(const OpenRun& open) {
  QueriesSoFar queries;
  for (const auto& [shape, ended] : open.run.summary.by_shape) {
    queries[shape] = {{.execution_id = ended.execution_id, .job_id = ended.job_id},
                      ended.workload().total(Measure::time).value_or(0)};
  }
  for (const Query* query : open.queries) {
    if (query->stages.empty()) continue;  // it may only wrap another
    QuerySoFar& same = queries[query->shape.empty() ? query_shape(*query) : query->shape];
    same = {{.execution_id = query->id, .job_id = query->job_id}, same.ms + open.now - query->started_at, true};
  }
  return queries;
}

// The earlier runs that this one may turn out to be like: those that had most of its queries so far.
std::vector<compare::PastRun> possible_peers(const QueriesSoFar& queries, const JobHistory& history) {
  std::map<uint64_t, bool> fits;  // by work
  std::vector<compare::PastRun> peers;
  for (const compare::PastRun& run : history.runs) {
    const auto [known, is_new] = fits.try_emplace(run.work);
    if (is_new) {
      const compare::Profile profile = history.detail(run.key).profile;
      const auto had = [&](const auto& query) { return profile.find(query.first) != nullptr; };
      known->second = 2 * std::ranges::count_if(queries, had) >= std::ssize(queries);
    }
    if (known->second) peers.push_back(run);
  }
  return peers;
}

void name_late_query(QueriesSoFar queries, const compare::Profile& usual, int64_t extra_ms, Finding& finding) {
  constexpr int64_t kLeastPart = 4;
  const auto usual_ms = [&](const std::string& shape) {
    const compare::QueryProfile* query = usual.find(shape);
    return query == nullptr ? 0 : query->completed.total(Measure::time).value_or(0);
  };
  const auto late_ms = [&](const auto& query) { return query.second.ms - usual_ms(query.first); };
  const auto latest = std::ranges::max_element(queries, {}, late_ms);
  if (latest == queries.end() || late_ms(*latest) * kLeastPart < extra_ms) {
    finding.notes.emplace_back("no query is late by much, so look at the driver and at the wait for executors");
    return;
  }
  auto& [shape, late] = *latest;
  const compare::QueryProfile* known = usual.find(shape);
  if (known != nullptr) late.query.executed = known->executed;
  finding.execution_id = late.query.execution_id;
  finding.summary += fmt::format(": {} {} {}, {}", query_phrase(late.query), late.is_open ? "has run for" : "took",
                                 format_duration(late.ms),
                                 known == nullptr ? "and is new" : "not the usual " + format_duration(usual_ms(shape)));
  finding.evidence.insert(finding.evidence.end(),
                          {{"query_shape", shape}, {"query_ms", late.ms}, {"usual_query_ms", usual_ms(shape)}});
}

}  // namespace

extern const Detector kDetector{
    .kind = "overrun",
    .name = "Overrun",
    .title = "A run is still going, long after its job usually ends",
    .checks =
        R"(Only `watch` reports this. A run has been going for `factor` times its job's usual duration, is at least
`least_extra` late, and is four standard deviations above the usual. The job must have `least_runs` similar
earlier runs. When the run ends, the finding is withdrawn or becomes a `regression`, under the same alert.)",
    .details =
        R"(The finding names the query that is late. Shells, notebooks and streams are not checked. For a log that
is uploaded now and then, as to a bucket, only the time up to its last event counts.)",
    .hurts = R"(The data will be late, and there is still time to act.)",
    .fix = R"(Open the late query in Spark's UI, and check that its tasks are advancing and its executors are there.)",
    .before = R"(A query hangs on a database call.)",
    .after = R"(The call has a timeout.)",
    .thresholds = kThresholds,
    .always_notifies = true};

}  // namespace sparkwatch::kinds::overrun

namespace sparkwatch {

OverrunCheck find_overrun(const OpenRun& open, const JobHistory& history, const Tuning& tuning) {
  namespace rule = kinds::overrun;
  const Run& run = open.run;
  const auto min_runs = static_cast<size_t>(tuning[rule::kLeastRuns]);
  const bool is_stream = std::ranges::any_of(open.queries, [](const Query* query) { return query->batch.has_value(); });
  if (tuning.disabled.contains(&rule::kDetector) || history.runs.size() < min_runs || !compare::has_own_length(run) ||
      run.is_shell() || is_stream) {
    return {};
  }
  const rule::QueriesSoFar queries = rule::queries_of(open);
  const auto baseline = compare::Baseline::at(run.started_at, rule::possible_peers(queries, history), min_runs);
  if (!baseline) return {};
  const int64_t usual_ms = baseline->usual_ms();
  const int64_t so_far_ms = open.now - run.started_at;
  const auto usual = static_cast<double>(usual_ms);
  const double least_ms = std::max(tuning[rule::kFactor] * usual, usual + tuning[rule::kLeastExtra]);
  const int64_t limit_ms = std::max<int64_t>(std::llround(std::min(least_ms, static_cast<double>(kLargestSum))),
                                             baseline->length_at(rule::kDeviations));
  if (so_far_ms < limit_ms) return {.due_at = run.started_at + limit_ms};
  if (baseline->has_precedent(so_far_ms)) return {};

  Finding finding = slow_run_finding(run, rule::kDetector.kind, open.now);
  finding.provisional = true;
  finding.lost_seconds = static_cast<double>(so_far_ms - usual_ms) / kSecondMs;
  finding.summary = fmt::format("The run has been going for {}, {} its usual {}", format_duration(so_far_ms),
                                format_ratio(ratio(so_far_ms, usual_ms)), format_duration(usual_ms));
  finding.evidence = {
      {"length_ms", so_far_ms}, {"usual_ms", usual_ms}, {"usual_runs", static_cast<int64_t>(baseline->mode().size())}};
  rule::name_late_query(queries, history.detail(baseline->typical_run().key).profile, so_far_ms - usual_ms, finding);
  finding.notes.emplace_back("this is provisional: the cause is worked out when the run ends");
  finding.advice.emplace_back("see in Spark's UI whether its tasks are advancing and its executors are there");
  return {.finding = std::move(finding)};
}

}  // namespace sparkwatch
