#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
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

// Vendor metrics use the largest int64 as a sentinel, so their sums can overflow.
inline int64_t saturating_add(int64_t left, int64_t right) {
  int64_t sum = 0;
  if (!__builtin_add_overflow(left, right, &sum)) return sum;
  return right > 0 ? std::numeric_limits<int64_t>::max() : std::numeric_limits<int64_t>::min();
}

// A quotient whose denominator is at least 1, for comparing counts that may be zero.
inline double ratio(int64_t numerator, int64_t denominator) {
  return static_cast<double>(numerator) / static_cast<double>(std::max<int64_t>(denominator, 1));
}

}  // namespace sparkwatch
