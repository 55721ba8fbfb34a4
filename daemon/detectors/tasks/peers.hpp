#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "detectors/inspect.hpp"

namespace sparkwatch {

// Its run time, which leaves out the scheduling and the download of jars. A lost task has only its duration.
inline int64_t time_of(const Task& task) {
  return task.run_ms > 0 || task.succeeded() ? task.run_ms : task.duration_ms;
}

// The median task, measure by measure.
struct Typical {
  int64_t ms = 0;
  int64_t bytes = 0;
  int64_t rows = 0;
  int64_t gc_ms = 0;
  int64_t fetch_wait_ms = 0;
  int64_t peers = 0;   // the tasks that these are the medians of
  bool alone = false;  // only one task had any data, so its peers are the empty ones

  // How many times this a task read, by whichever of bytes and rows says more. A null key shows in rows, a collected
  // list in bytes, and Spark 4.1 reports next to no bytes for Parquet.
  [[nodiscard]] double data_ratio(const Task& task) const;
};

using Tasks = std::vector<const Task*>;

Tasks successes_of(const StageAttempt& attempt);

// The successful tasks by the input of a Union that they ran, since only those can be compared with each other.
std::map<NodeIndex, Tasks> split_by_branch(const Plan& plan, StageRef ref);

// Leaves out the slowest task, which in a stage of two or three would be its own median, and the empty ones, against
// which any work at all looks skewed.
Typical typical_of(const Tasks& tasks);

// How many tasks could run at once: as many as did, or the application's cores if none had to wait.
int64_t slots_of(const StageAttempt& attempt, int64_t cpus_per_task);

}  // namespace sparkwatch
