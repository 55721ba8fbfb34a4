#include "detectors/recurrence.hpp"

#include <cmath>

#include "model/statistics.hpp"
#include "model/units.hpp"

namespace sparkwatch {

bool Recurrence::add(const Finding& occurrence, Weight weight) {
  const auto ms = [](std::optional<double> seconds) { return std::llround(seconds.value_or(0) * kSecondMs); };
  ++count_;
  lost_ms_ += ms(occurrence.lost_seconds);
  joint_lost_ms_ += ms(occurrence.joint_lost_seconds ? occurrence.joint_lost_seconds : occurrence.lost_seconds);
  lost_core_ms_ += ms(occurrence.lost_core_seconds);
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
