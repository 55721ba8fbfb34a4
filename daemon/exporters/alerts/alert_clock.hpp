#pragma once

#include <algorithm>
#include <chrono>

#include "pipeline/clock.hpp"

namespace sparkwatch {

// Starts at the wall clock's time and never steps, so that setting the system's clock ends no alert.
class AlertClock {
 public:
  // `not_before` is the latest time that an earlier daemon is known to have seen.
  explicit AlertClock(Timestamp not_before = 0) : started_at_(std::max(wall_clock(), not_before)) {}

  [[nodiscard]] Timestamp now() const { return started_at_ + (steady_now() - started_) / std::chrono::milliseconds(1); }

 private:
  SteadyTime started_ = steady_now();
  Timestamp started_at_;
};

}  // namespace sparkwatch
