#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "detectors/tasks/slow_tasks.hpp"

namespace sparkwatch {

// Judges single tasks against the successful tasks that ran the same operators. Empty means nothing to report.
class Diagnosis {
 public:
  Diagnosis(Inspection& inspection, StageRef ref, const Tasks& successes);

  [[nodiscard]] const Typical& typical() const { return typical_; }

  // The machine that the executor belongs to, if that was slow beyond chance in this stage.
  [[nodiscard]] const HostSpeed* slow_host_of(int32_t executor) const;
  // What the slow machines added to each of their tasks, whatever else slowed those.
  [[nodiscard]] std::vector<SlowTask> judge_hosts() const;
  // See `SlowGroup::lesser_hot_tasks`.
  [[nodiscard]] std::vector<std::pair<int32_t, int64_t>> lesser_hot_tasks(
      const std::unordered_set<int32_t>& reported) const;

  // What is left to explain once a slow machine is allowed for.
  std::optional<SlowTask> judge_success(const Task& task);
  // An attempt that failed, or was killed or still running when `twin` had done its work.
  std::optional<SlowTask> judge_loser(const Task& task, const Task& twin);
  // An attempt that failed for good, or was cut short with its query. What it had read by then is a lower bound.
  std::optional<SlowTask> judge_unfinished(const Task& task);

 private:
  struct JoinOutput {
    NodeIndex node;
    const MetricColumn* rows;
    int64_t typical_rows;
  };

  [[nodiscard]] double ratio_needed(const Threshold& threshold, int64_t overrun_ms) const;
  [[nodiscard]] bool is_large(const Task& task) const;
  [[nodiscard]] int64_t host_excess_ms(const Task& task) const;
  std::optional<SlowTask> judge_on_usual_host(const Task& task);
  [[nodiscard]] std::optional<SlowTask> as_skew(const SlowTask& slow) const;
  [[nodiscard]] std::optional<SlowTask> as_straggler(const SlowTask& slow) const;
  bool blame_join(SlowTask& slow);
  std::vector<JoinOutput> find_joins();

  Inspection& inspection_;
  StageRef ref_;
  const Tasks& successes_;
  ExpectedTimes expected_;
  const Typical& typical_;
  double slowest_by_chance_;
  std::unordered_map<int32_t, HostSpeed> slow_hosts_;  // by executor
  std::unordered_set<int32_t> kept_up_;                // executors that ran a task at the usual speed
  std::optional<std::vector<JoinOutput>> joins_;       // worked out once a task is found slow
};

}  // namespace sparkwatch
