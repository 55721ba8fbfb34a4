#pragma once

#include <cstdint>
#include <deque>

namespace sparkwatch {

// Adds up the cores that a replay holds. With an idle timeout, executors are let go as dynamic allocation would let
// them: once they have had no task for that long.
class CoreMeter {
 public:
  CoreMeter(double from, int64_t idle_timeout_ms, int32_t executor_cores)
      : time_(from), timeout_ms_(static_cast<double>(idle_timeout_ms)), executor_cores_(executor_cores) {}

  // Since the last call, `held` cores were allocated and `used` of them ran tasks.
  void advance(double to, double held, int64_t used);
  [[nodiscard]] double core_ms() const { return core_ms_; }

 private:
  struct Need {
    int64_t cores = 0;
    double until = 0;
  };

  double time_;
  double timeout_ms_;
  int32_t executor_cores_;
  double core_ms_ = 0;
  std::deque<Need> needs_;  // the largest first, and each lasts longer than the one before
};

}  // namespace sparkwatch
