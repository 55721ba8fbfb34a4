#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "detectors/detector.hpp"
#include "model/finding.hpp"
#include "model/units.hpp"

namespace sparkwatch {

// Which findings are worth telling someone. Severity is relative to the query, so this adds an absolute cost.
struct NotificationRule {
  enum class Verdict : uint8_t {
    never,       // mild, intended, accepted, or told by another finding
    other_kind,  // this and the next notify only by what they add up to in a day
    below_minimum,
    notifies,
  };

  std::set<std::string> kinds = kinds_that_notify();
  Severity min_severity = Severity::warning;
  int64_t min_lost_ms = kMinuteMs;
  std::optional<double> min_lost_core_hours = 10;  // empty turns the daily rule off

  [[nodiscard]] Verdict judge(const Finding& finding) const;
  // Whether a problem of any kind notifies, given what it lost and what its job was allocated within one day.
  [[nodiscard]] bool is_costly_day(double lost_core_seconds, double job_core_seconds) const;
};

}  // namespace sparkwatch
