#pragma once

#include <cstdint>
#include <optional>
#include <unordered_set>
#include <vector>

#include "model/run.hpp"
#include "replay/task_groups.hpp"

namespace sparkwatch {

// What the replay needs of one stage attempt.
struct StageOutline {
  // The cluster from some time after the submission. Executors that left once the stage had no task for them would
  // have stayed for more, so they remain usable.
  struct Cores {
    int64_t from_ms = 0;
    int32_t held = 0;
    int32_t usable = 0;
  };

  int32_t id = 0;
  int32_t attempt = 0;
  int64_t query_key = 0;
  Period ran;              // from submission to completion
  int64_t closing_ms = 0;  // from its last task's finish to its completion
  int32_t task_cpus = 1;
  bool writes_shuffle = false;
  int64_t rdd = -1;
  std::vector<int32_t> parent_ids;
  std::vector<int64_t> parent_rdds;
  std::vector<Cores> cores;
  TaskGroups tasks;

  // With the fixes of its query's findings, if they change it.
  std::optional<TaskGroups> fixed_tasks;
  int64_t fixed_least_cores = 0;
};

// How finely tasks are kept while their query is judged, and afterwards.
size_t groups_for_each_of(size_t stages);
constexpr size_t kGroupsOfEndedStage = 64;

// A stage that is still running stops at `now`.
StageOutline outline_of(const Run& run, int64_t query_key, const Stage& stage, const StageAttempt& attempt,
                        Timestamp now, size_t most_groups, const std::unordered_set<int32_t>& named_tasks = {});

// The cores that the run held in a period, on average.
double mean_cores(const Run& run, Period period);

}  // namespace sparkwatch
