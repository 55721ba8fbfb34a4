#include "detectors/tasks/chance.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/statistics.hpp"

namespace sparkwatch {
namespace {

// That at least `hits` of `drawn` values are among the `top` of `all`: the tail of the hypergeometric distribution.
double surprise_at_hits(int64_t all, int64_t top, int64_t drawn, int64_t hits) {
  if (hits * all <= drawn * top) return 0;
  double tail = 1;  // in units of its first term
  double term = 1;
  for (int64_t at = hits; at < std::min(top, drawn); ++at) {
    term *= ratio(top - at, at + 1) * ratio(drawn - at, all - top - drawn + at + 1);
    tail += term;
  }
  return log_choose(all, drawn) - log_choose(top, hits) - log_choose(all - top, drawn - hits) - std::log(tail);
}

}  // namespace

double log_choose(int64_t all, int64_t some) {
  double sum = 0;
  for (int64_t at = 0; at < std::min(some, all - some); ++at) sum += std::log(ratio(all - at, at + 1));
  return sum;
}

double surprise_at_ranks(std::span<const float> all, std::span<const float> some) {
  if (some.empty()) return 0;
  const auto without_lowest = [&](int64_t left_out) {
    const int64_t top = all.end() - std::ranges::lower_bound(all, some[left_out]);
    return surprise_at_hits(std::ssize(all), top, std::ssize(some), std::ssize(some) - left_out);
  };
  const int64_t quarter = std::ssize(some) / 4;
  if (quarter == 0) return without_lowest(0);
  // Taking the better of two tests doubles the chance.
  return std::max(std::max(without_lowest(0), without_lowest(quarter)) - std::numbers::ln2, 0.0);
}

// Fisher's method by Chernoff's bound, for every subset of the trials that could have been picked.
double combined_surprise(double sum, int64_t count, int64_t trials) {
  const auto expected = static_cast<double>(count);
  if (sum <= expected) return 0;
  return sum - expected * (1 + std::log(sum / expected)) - log_choose(trials, count) -
         std::log(static_cast<double>(trials));
}

bool is_significant(double surprise, int64_t comparisons, double false_alarm_rate) {
  return surprise >= std::log(static_cast<double>(comparisons) / false_alarm_rate);
}

}  // namespace sparkwatch
