#include "compare/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>

#include "compare/finding_diff.hpp"

namespace sparkwatch::compare {
namespace {

QueryChange change_of(const QueryPair& pair, const std::vector<SettingChange>& common) {
  QueryChange change{pair};
  if (!change.is_paired()) return change;
  // A run that stopped half way never reached its final plan.
  const bool both_completed = pair.before->completed.runs() > 0 && pair.after->completed.runs() > 0;
  const auto outline = both_completed ? &QueryProfile::executed : &QueryProfile::planned;
  change.plan_changes = plan_diff(pair.before->*outline, pair.after->*outline);
  change.setting_changes = setting_diff(pair.before->settings, pair.after->settings);
  std::erase_if(change.setting_changes, [&](const SettingChange& own) { return std::ranges::count(common, own) > 0; });
  return change;
}

std::pair<int, double> weight_of(const QueryChange& query) {
  int regression = -1;
  for (const FindingChange& finding : query.findings) {
    if (finding.is_regression()) regression = std::max(regression, static_cast<int>(finding.after->severity));
  }
  const auto mean_time = [](const QueryProfile* side) {
    return side == nullptr ? 0 : static_cast<double>(side->workload().mean(Measure::time).value_or(0));
  };
  return {regression,
          std::abs(mean_time(query.after) - mean_time(query.before)) * static_cast<double>(query.latest().runs())};
}

// Some platforms never write a log's end, so a missing one shows a death only if the other side has one.
void note_early_stops(Profile& side, const Profile& other) {
  const auto has_end = [](const LoggedRun& logged) { return logged.run.status != Status::running; };
  const bool expects_end = std::ranges::any_of(other.runs, has_end);
  std::map<std::string_view, Timestamp> last_attempts;
  for (const LoggedRun& logged : side.runs) {
    Timestamp& latest = last_attempts[logged.run.id];
    latest = std::max(latest, logged.run.started_at);
  }
  for (LoggedRun& logged : side.runs) {
    const Run& run = logged.run;
    logged.stopped_early =
        run.status == Status::failed || !run.summary.last_query_completed || (expects_end && !has_end(logged));
    const bool was_tried_again = run.attempt && run.started_at < last_attempts[run.id];
    side.stopped_early |= logged.stopped_early && !was_tried_again;
  }
}

}  // namespace

const char* name_of(Verdict verdict) {
  constexpr std::array kNames{"new", "worse", "gone", "kept", "chance", "unknown"};
  return kNames.at(static_cast<size_t>(verdict));
}

std::vector<FindingChange> Comparison::all_findings() const {
  std::vector<FindingChange> all = findings;
  for (const QueryChange& query : queries) all.insert(all.end(), query.findings.begin(), query.findings.end());
  return all;
}

int64_t Comparison::count(Verdict verdict) const {
  return std::ranges::count(all_findings(), verdict, &FindingChange::verdict);
}

int64_t Comparison::newly_failing() const {
  return std::ranges::count_if(queries, [](const QueryChange& query) {
    return query.is_paired() && query.before->failed_runs == 0 && query.after->failed_runs > 0 &&
           query.after->completed.runs() == 0;
  });
}

Comparison compare_profiles(Profile& before, Profile& after) {
  note_early_stops(before, after);
  note_early_stops(after, before);
  Comparison comparison{before, after, setting_diff(before.settings, after.settings)};
  for (const QueryPair& pair : pair_queries(before, after)) {
    comparison.queries.push_back(change_of(pair, comparison.setting_changes));
  }
  diff_findings(comparison);
  std::ranges::stable_sort(comparison.queries, std::greater(), weight_of);
  return comparison;
}

}  // namespace sparkwatch::compare
