#include "replay/core_meter.hpp"

#include <algorithm>

namespace sparkwatch {

void CoreMeter::advance(double to, double held, int64_t used) {
  if (to <= time_) return;
  if (timeout_ms_ == 0) {
    core_ms_ += held * (to - time_);
    time_ = to;
    return;
  }
  const int64_t cores = (used + executor_cores_ - 1) / executor_cores_ * executor_cores_;
  while (!needs_.empty() && needs_.back().cores <= cores) needs_.pop_back();
  needs_.push_back({cores, to + timeout_ms_});
  while (time_ < to) {
    while (needs_.front().until <= time_) needs_.pop_front();
    const double next = std::min(needs_.front().until, to);
    core_ms_ += std::min(held, static_cast<double>(needs_.front().cores)) * (next - time_);
    time_ = next;
  }
}

}  // namespace sparkwatch
