#pragma once

#include <cstdint>
#include <unordered_map>

#include "detectors/inspection.hpp"
#include "detectors/tasks/peers.hpp"

namespace sparkwatch {

inline constexpr Threshold kStragglerWarmUp{"warm_up", Threshold::Type::duration, 10 * kSecondMs,
                                            "The most extra time allowed for a new executor's first tasks."};

// How long a task should take, going by its data and by the successful tasks that ran the same operators.
class ExpectedTimes {
 public:
  ExpectedTimes(const Inspection& inspection, const Tasks& successes);

  [[nodiscard]] const Typical& typical() const { return typical_; }
  // How many times the median task's work its data stands for.
  [[nodiscard]] double work_ratio(const Task& task) const;
  // Never less than the median, since a small task has the same fixed costs.
  [[nodiscard]] int64_t ms(const Task& task) const;
  // False for a task with next to no data, which is quick anywhere.
  [[nodiscard]] bool shows_speed(const Task& task) const;
  // What it is allowed on top, as one of the stage's first on its executor.
  [[nodiscard]] int64_t warm_up_ms(const Task& task) const;

 private:
  void fit_shuffle_bytes(const Tasks& successes);
  void measure_warm_up(const Tasks& successes, int64_t allowed_ms);
  [[nodiscard]] bool is_first_wave(const Task& task) const;
  [[nodiscard]] bool is_on_new_executor(const Task& task) const;

  const Run& run_;
  Typical typical_;
  double work_per_byte_ratio_ = 0;                       // 0 unless time clearly follows shuffle bytes
  std::unordered_map<int32_t, Timestamp> first_finish_;  // by executor
  int64_t first_wave_ms_ = 0;
  int64_t new_executor_ms_ = 0;
};

// How many times its expected time the slowest of these tasks could take by chance, if their times are log-normal.
double slowest_by_chance(const Tasks& successes, const ExpectedTimes& expected);

// Kept far from overflow.
int64_t scaled_ms(int64_t ms, double factor);

}  // namespace sparkwatch
