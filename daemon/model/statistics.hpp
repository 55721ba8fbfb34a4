#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace sparkwatch {

// Spark's median: the upper middle value, never a mean. Zero if there are no values.
template <typename Number>
Number median(std::vector<Number> values) {
  if (values.empty()) return {};
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Vendor metrics use the largest int64 as a sentinel. Sums stop well short of it, so that they can still be added to
// and doubled.
constexpr int64_t kLargestSum = int64_t{1} << 60;

inline int64_t saturating_add(int64_t left, int64_t right) {
  const auto bounded = [](int64_t value) { return std::clamp(value, -kLargestSum, kLargestSum); };
  return bounded(bounded(left) + bounded(right));
}

// A quotient whose denominator is at least 1, for comparing counts that may be zero.
inline double ratio(int64_t numerator, int64_t denominator) {
  return static_cast<double>(numerator) / static_cast<double>(std::max<int64_t>(denominator, 1));
}

}  // namespace sparkwatch
