#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "detectors/tasks/expected_times.hpp"

namespace sparkwatch {

inline constexpr Threshold kHostRatio{
    "host_ratio", Threshold::Type::factor, 1.5,
    "Minimum ratio of a slow host's or executor's task times to the others'. In a single stage it must be at least 2."};

// A host, or one of several executors on it.
struct Machine {
  int32_t executor = 0;  // for a host, any that is on it
  bool whole_host = false;

  [[nodiscard]] bool includes(const Run& run, int32_t other_executor) const;
  // "host node-3", "executor 7 on node-3"
  [[nodiscard]] std::string name(const Run& run) const;
  void name_in(Subjects& subjects, const Run& run) const;
};

// How one machine's tasks compare with the rest of a stage's, once their data and warming up are allowed for.
struct HostSpeed {
  Machine machine;
  double slowdown = 1;  // of its median task
  double surprise = 0;  // that chance would deal it tasks this slow; see chance.hpp
  int64_t tasks = 0;
  int64_t task_ms = 0;
  int64_t excess_ms = 0;    // the part of that which its slowness accounts for
  uint64_t partitions = 0;  // a bit for each that it ran, modulo 64
};

// Each host, followed by its executors if it has several. Empty if there is nothing to compare.
std::vector<HostSpeed> compare_hosts(const Inspection& inspection, const Tasks& successes,
                                     const ExpectedTimes& expected);
// The same for each input of a Union in turn. Empty if the stage is too quick for any host to have held it up.
std::vector<HostSpeed> compare_hosts(Inspection& inspection, StageRef ref);

// What the task would not have taken on a machine of the usual speed.
int64_t excess_ms(const Task& task, double slowdown);

}  // namespace sparkwatch
