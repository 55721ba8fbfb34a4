#include "compare/growth.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/statistics.hpp"

namespace sparkwatch::compare {
namespace {

// Whole weeks, so that weekends weigh the same at both ends.
constexpr int64_t kEndMs = 14 * kDayMs;

int64_t median_of(const std::vector<const PastRun*>& runs, int64_t PastRun::*figure) {
  std::vector<int64_t> values;
  values.reserve(runs.size());
  for (const PastRun* run : runs) values.push_back(run->*figure);
  return median(std::move(values));
}

// The Mann-Whitney statistic, in standard deviations.
double rank_deviations(const std::vector<const PastRun*>& before, const std::vector<const PastRun*>& after) {
  std::vector<int64_t> lengths;
  lengths.reserve(before.size());
  for (const PastRun* run : before) lengths.push_back(run->length_ms);
  std::ranges::sort(lengths);
  double longer = 0;
  for (const PastRun* run : after) {
    longer += static_cast<double>(std::ranges::lower_bound(lengths, run->length_ms) - lengths.begin());
  }
  const auto pairs = static_cast<double>(before.size() * after.size());
  constexpr double kUniformVariance = 1.0 / 12;
  return (longer - pairs / 2) /
         std::sqrt(pairs * static_cast<double>(before.size() + after.size() + 1) * kUniformVariance);
}

}  // namespace

std::optional<Growth> growth_in(std::span<const PastRun> runs) {
  constexpr double kLeastFactor = 1.25;
  constexpr double kLeastDeviations = 2.5;
  std::vector<const PastRun*> before;
  std::vector<const PastRun*> after;
  for (const PastRun& run : runs) {
    if (!does_similar_work(run, runs.back())) continue;
    if (before.empty() || run.started_at < before.front()->started_at + kEndMs) {
      before.push_back(&run);
    } else if (run.started_at > runs.back().started_at - kEndMs) {
      after.push_back(&run);
    }
  }
  if (after.empty() || rank_deviations(before, after) < kLeastDeviations) return std::nullopt;
  Growth growth{.days = (after.back()->started_at - before.front()->started_at + kDayMs / 2) / kDayMs,
                .before_ms = median_of(before, &PastRun::length_ms),
                .after_ms = median_of(after, &PastRun::length_ms)};
  if (ratio(growth.after_ms, growth.before_ms) < kLeastFactor) return std::nullopt;
  for (const auto input : {&PastRun::input_rows, &PastRun::input_bytes}) {
    if (const int64_t was = median_of(before, input); was > 0)
      growth.input_factor = ratio(median_of(after, input), was);
  }
  return growth;
}

}  // namespace sparkwatch::compare
