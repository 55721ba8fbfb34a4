#include "detectors/recurrence.hpp"

#include <algorithm>
#include <cmath>

#include "model/statistics.hpp"
#include "model/units.hpp"

namespace sparkwatch {

bool Recurrence::add(const Finding& occurrence, Weight weight, double new_share) {
  const auto add_up = [](int64_t& total_ms, std::optional<double> seconds, double share) {
    const double ms = seconds.value_or(0) * kSecondMs;
    total_ms = std::max<int64_t>(total_ms + std::llround(ms * share), std::llround(ms));
  };
  ++count_;
  add_up(lost_ms_, occurrence.lost_seconds, new_share);
  add_up(joint_lost_ms_, occurrence.joint_lost_seconds ? occurrence.joint_lost_seconds : occurrence.lost_seconds,
         new_share);
  add_up(lost_core_ms_, occurrence.lost_core_seconds, 1);
  if (worst_weight_ && weight <= *worst_weight_) return false;
  worst_ = occurrence;
  worst_weight_ = weight;
  return true;
}

Finding Recurrence::with_totals(Finding words) const {
  words.occurrences = count_;
  if (words.lost_seconds) {
    words.lost_seconds = ratio(lost_ms_, kSecondMs);
    words.joint_lost_seconds = ratio(joint_lost_ms_, kSecondMs);
    words.lost_core_seconds = ratio(lost_core_ms_, kSecondMs);
  }
  return words;
}

}  // namespace sparkwatch
