#pragma once

#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

#include "model/fix.hpp"
#include "model/stage.hpp"

namespace sparkwatch {

// Tasks of one stage that the replay takes to be alike: a single one, or a run of neighbours in the order of launch.
struct TaskGroup {
  static constexpr int32_t kSeveral = -1;

  float launched_ms = 0;  // after the stage's submission
  float ms = 0;           // for which each holds its slot
  float pause_ms = 0;     // that the scheduler let pass before each, although a slot was free
  int32_t count = 1;
  int32_t executor = kSeveral;
  int32_t index = kSeveral;
  bool succeeded = true;
};

using TaskGroups = std::vector<TaskGroup>;

// One for each task, in the order of launch. A task that was still running at `end` stops there.
TaskGroups task_groups(const StageAttempt& attempt, Timestamp end);
// About `most` groups with the same work. The tasks that decide when a stage ends stay by themselves, as do those with
// an index in `named`, and the tasks of slow executors stay apart from the rest.
TaskGroups merged(TaskGroups tasks, size_t most, const std::unordered_set<int32_t>& named = {});
TaskGroups with_fixes(TaskGroups tasks, std::span<const StageFix* const> fixes);
int64_t count_of(const TaskGroups& tasks);
double work_ms(const TaskGroups& tasks);

}  // namespace sparkwatch
