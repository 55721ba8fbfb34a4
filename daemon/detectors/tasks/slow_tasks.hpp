#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "detectors/inspection.hpp"
#include "detectors/tasks/host_speeds.hpp"

// Why tasks were slow. The skew and straggler detectors share this one account, so that no time is blamed twice.
namespace sparkwatch {

inline constexpr Threshold kSkewDataRatio{"data_ratio", Threshold::Type::factor, 3,
                                          "Minimum ratio of the task's bytes or rows to the median task's."};
inline constexpr Threshold kSkewTimeRatio{"time_ratio", Threshold::Type::factor, 2,
                                          "Minimum ratio of its time to the median task's."};
inline constexpr Threshold kSkewOverrun{"overrun", Threshold::Type::duration, 3 * kSecondMs,
                                        "Minimum time by which it runs longer than the median task."};
inline constexpr Threshold kSkewBytes{
    "bytes", Threshold::Type::size, 16 * kMiB,
    "A task that read less than both this and `rows` must be as late as a straggler."};
inline constexpr Threshold kSkewRows{"rows", Threshold::Type::count, 500'000, "See `bytes`."};
inline constexpr Threshold kStragglerTimeRatio{"time_ratio", Threshold::Type::factor, 3,
                                               "Minimum ratio of the task's time to the time expected for its data."};
inline constexpr Threshold kStragglerOverrun{"overrun", Threshold::Type::duration, 8 * kSecondMs,
                                             "Minimum time by which it runs longer than expected."};

inline constexpr Threshold kLongOverrun{"long_overrun", Threshold::Type::duration, 10 * kMinuteMs,
                                        "For a task that is this late, a ratio of 2 is enough, here and for skew."};

enum class Slowness : uint8_t {
  data,
  join_output,
  gc,
  fetch_wait,
  executor,
  recovered_executor,
  retry,
  transient,
  unfinished,
  unexplained
};

struct SlowTask {
  Task task;
  Slowness why = Slowness::unexplained;
  int64_t overrun_ms = 0;
  const Task* twin = nullptr;  // the retry or the speculative copy that did its work
  int64_t copy_ms = 0;         // how long a speculative copy had run when this beat it
  NodeIndex join = kNoNode;    // for `join_output`
  int64_t join_rows = 0;
  int64_t typical_join_rows = 0;
  bool executor_kept_up = false;  // for `unexplained`: it ran another task at the usual speed
};

// The tasks of one stage that were slow for one reason.
struct SlowGroup {
  StageRef ref;
  NodeIndex branch = kNoNode;  // the input of a Union that these tasks and their peers ran
  Typical typical;
  std::vector<SlowTask> tasks;             // slowest first
  std::vector<HostSpeed> slow_hosts = {};  // for `executor` and `recovered_executor`; that of the worst task first
  // For `data`: the tasks that are large but not large enough to report, by index, each with the time that it would
  // take on the median's data.
  std::vector<std::pair<int32_t, int64_t>> lesser_hot_tasks = {};

  [[nodiscard]] const SlowTask& worst() const { return tasks.front(); }
  [[nodiscard]] bool is_skew() const { return worst().why == Slowness::data || worst().why == Slowness::join_output; }
};

// No task that overruns by less is either skewed or a straggler.
int64_t least_overrun(const Inspection& inspection);

// Starts a finding with the group's cost, caption and evidence.
Candidate& report_slow_tasks(Inspection& inspection, const SlowGroup& group, NodeIndex node);

}  // namespace sparkwatch
