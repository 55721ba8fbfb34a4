#pragma once

#include <cstdint>
#include <span>

// Tests of significance. A surprise is the negative logarithm of a p-value, so independent ones add up.
namespace sparkwatch {

// The logarithm of the number of ways to choose `some` of `all`.
double log_choose(int64_t all, int64_t some);

// That values drawn at random from `all` would rank as high as `some` do: every one of them, or three quarters. Both
// are in ascending order. Only ranks count, so it holds however the values are distributed.
double surprise_at_ranks(std::span<const float> all, std::span<const float> some);

// Of `count` surprises that add up to `sum` and were picked as the largest of `trials`. It errs on the low side.
double combined_surprise(double sum, int64_t count, int64_t trials);

// Whether the largest of so many surprises would come about by chance less often than `false_alarm_rate`.
bool is_significant(double surprise, int64_t comparisons, double false_alarm_rate);

}  // namespace sparkwatch
