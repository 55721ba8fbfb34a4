#include "compare/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>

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

}  // namespace

const char* name_of(Verdict verdict) {
  constexpr std::array kNames{"new", "worse", "gone", "kept", "chance", "unknown"};
  return kNames.at(static_cast<size_t>(verdict));
}

int64_t Comparison::count(Verdict verdict) const {
  int64_t sum = 0;
  for (const QueryChange& query : queries) sum += std::ranges::count(query.findings, verdict, &FindingChange::verdict);
  return sum;
}

bool Comparison::has_regression(Severity at_least) const {
  return std::ranges::any_of(
      queries, [&](const QueryChange& query) { return weight_of(query).first >= static_cast<int>(at_least); });
}

Comparison compare_profiles(const Profile& before, const Profile& after) {
  Comparison comparison{before, after, setting_diff(before.settings, after.settings)};
  for (const QueryPair& pair : pair_queries(before, after)) {
    comparison.queries.push_back(change_of(pair, comparison.setting_changes));
  }
  diff_findings(comparison);
  std::ranges::stable_sort(comparison.queries, std::greater(), weight_of);
  return comparison;
}

}  // namespace sparkwatch::compare
