#include "model/workload.hpp"

#include <algorithm>
#include <cmath>

#include "model/statistics.hpp"

namespace sparkwatch {

Workload Workload::of_runs(int64_t runs) {
  Workload run;
  run.runs_ = runs;
  for (const MeasureInfo& info : kMeasures) {
    if (info.adds_up) run.add(info.measure, 0);
  }
  return run;
}

Workload Workload::of_totals(int64_t runs, const MeasureTotals& totals) {
  Workload work;
  work.runs_ = runs;
  std::ranges::transform(totals, work.sums_.begin(), [&](const std::optional<int64_t>& total) {
    return total ? Sum{*total, runs} : Sum{};
  });
  return work;
}

void Workload::add(Measure measure, int64_t value) {
  Sum& sum = sums_[static_cast<size_t>(measure)];
  sum = {saturating_add(sum.value, value), 1};
}

void Workload::raise(Measure measure, int64_t value) {
  Sum& sum = sums_[static_cast<size_t>(measure)];
  sum = {std::max(sum.value, value), 1};
}

Workload& Workload::operator+=(const Workload& other) {
  runs_ += other.runs_;
  for (size_t index = 0; index < sums_.size(); ++index) {
    sums_[index].value = saturating_add(sums_[index].value, other.sums_[index].value);
    sums_[index].runs += other.sums_[index].runs;
  }
  return *this;
}

std::optional<int64_t> Workload::total(Measure measure) const {
  const Sum& sum = sums_[static_cast<size_t>(measure)];
  return sum.runs == 0 ? std::nullopt : std::optional(sum.value);
}

std::optional<int64_t> Workload::mean(Measure measure) const {
  const Sum& sum = sums_[static_cast<size_t>(measure)];
  return sum.runs == 0 ? std::nullopt : std::optional(saturating_add(sum.value, sum.runs / 2) / sum.runs);
}

Trend trend_of(const MeasureInfo& info, std::optional<int64_t> before, std::optional<int64_t> after, int64_t runs) {
  constexpr double kLeastShare = 0.2;
  if (!before || !after) return Trend::level;
  const double change = std::abs(static_cast<double>(*after) - static_cast<double>(*before));
  const bool is_small = change * static_cast<double>(runs) < static_cast<double>(info.least_change);
  if (is_small || change < kLeastShare * static_cast<double>(*before)) return Trend::level;
  return *after > *before ? Trend::up : Trend::down;
}

}  // namespace sparkwatch
