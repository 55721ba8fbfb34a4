#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "model/task.hpp"

namespace sparkwatch {

struct Period {
  Timestamp from = 0;
  Timestamp to = 0;

  [[nodiscard]] int64_t ms() const { return to - from; }
};

// How a fix changes the tasks of one stage attempt. Tasks are named by `Task::index`.
struct StageFix {
  int32_t stage_id = 0;
  int32_t attempt = 0;
  double work_left = 1;                                 // the share of every task's time; 0 drops the stage
  std::vector<std::pair<int32_t, double>> shortened;    // the same for single tasks
  std::vector<std::pair<int32_t, int64_t>> evened_out;  // each keeps this many ms, and all tasks share the rest
  int64_t tasks = 0;                                    // if not 0, the work is cut into this many equal tasks
  int64_t added_ms = 0;                                 // work that it takes over from an attempt that is dropped
  int64_t least_cores = 0;
  std::vector<int32_t> at_first_try;  // their failed and killed attempts go
};

// The change that a finding proposes, in a form that the replay can apply.
struct Fix {
  std::vector<StageFix> stages;
  std::vector<Period> driver_work;  // that would not be waited for

  // These work only in a finding about a run.
  int64_t least_cores = 0;                                   // that every stage would have
  std::vector<std::pair<int32_t, double>> faster_executors;  // by index, with the share of their tasks' time left
  std::vector<std::vector<int64_t>> side_by_side;            // series of queries, by key, that would start together
  int64_t idle_timeout_ms = 0;  // if not 0, executors are let go after this long without a task

  [[nodiscard]] bool empty() const;
  void include(const Fix& other);
};

}  // namespace sparkwatch
