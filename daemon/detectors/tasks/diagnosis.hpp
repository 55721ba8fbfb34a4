#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "detectors/tasks/slow_tasks.hpp"

namespace sparkwatch {

// Judges single tasks against the successful tasks that ran the same operators. Empty means nothing to report.
class Diagnosis {
 public:
  Diagnosis(Inspection& inspection, StageRef ref, const Tasks& successes)
      : inspection_(inspection), ref_(ref), successes_(successes), typical_(typical_of(successes)) {}

  [[nodiscard]] const Typical& typical() const { return typical_; }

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
  struct Record {
    int64_t tasks = 0;
    int64_t slow = 0;
  };

  [[nodiscard]] double ratio_needed(const Threshold& threshold, int64_t overrun_ms) const;
  [[nodiscard]] bool is_large(const Task& task) const;
  [[nodiscard]] int64_t expected_ms(const Task& task) const;
  std::optional<SlowTask> as_skew(const SlowTask& slow);
  [[nodiscard]] std::optional<SlowTask> as_straggler(const SlowTask& slow) const;
  bool blame_join(SlowTask& slow);
  std::vector<JoinOutput> find_joins();
  bool blame_executor(SlowTask& slow);
  int64_t warm_up_ms(const Task& task);

  Inspection& inspection_;
  StageRef ref_;
  const Tasks& successes_;
  Typical typical_;
  // The rest is worked out once a task is found slow.
  std::optional<std::vector<JoinOutput>> joins_;
  std::unordered_map<int32_t, Record> by_executor_;
  std::unordered_map<std::string_view, Record> by_host_;
  int64_t tasks_with_data_ = 0;
  std::unordered_map<int32_t, Timestamp> first_finish_;  // by executor
  int64_t first_wave_ms_ = 0;
  int64_t new_executor_ms_ = 0;
};

}  // namespace sparkwatch
