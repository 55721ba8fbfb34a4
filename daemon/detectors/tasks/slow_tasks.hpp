#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "detectors/inspection.hpp"
#include "detectors/tasks/host_speeds.hpp"

// Why tasks were slow. The skew and straggler detectors share this one account, so that no time is blamed twice.
namespace sparkwatch {

inline constexpr Threshold kSkewDataRatio{"data_ratio", Threshold::Type::factor, 3,
                                          "The task has this many times the median task's bytes or rows."};
inline constexpr Threshold kSkewTimeRatio{"time_ratio", Threshold::Type::factor, 2,
                                          "It takes this many times as long as the median task."};
inline constexpr Threshold kSkewOverrun{"overrun", Threshold::Type::duration, 3 * kSecondMs,
                                        "It runs this much longer than the median task."};
inline constexpr Threshold kSkewBytes{
    "bytes", Threshold::Type::size, 16 * kMiB,
    "With fewer bytes than this, and fewer than `rows`, it must overrun as a straggler would."};
inline constexpr Threshold kSkewRows{"rows", Threshold::Type::count, 500'000,
                                     "The minimum in rows that goes with `bytes`."};
inline constexpr Threshold kStragglerTimeRatio{"time_ratio", Threshold::Type::factor, 3,
                                               "The task takes this many times as long as its data accounts for."};
inline constexpr Threshold kStragglerOverrun{"overrun", Threshold::Type::duration, 8 * kSecondMs,
                                             "It runs this much longer than its data accounts for."};

inline constexpr Threshold kLongOverrun{
    "long_overrun", Threshold::Type::duration, 10 * kMinuteMs,
    "A task that overruns by this much need only be at twice the median, in time and, for skew, in data."};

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
