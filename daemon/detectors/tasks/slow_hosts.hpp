#pragma once

#include <cstdint>
#include <vector>

#include "detectors/run_inspection.hpp"
#include "detectors/tasks/host_speeds.hpp"

namespace sparkwatch {

// A machine that was slow over a run, or over much of it.
struct SlowHost {
  Machine machine;
  int64_t stages = 0;
  int64_t reported_stages = 0;  // those that have a finding of their own about it
  int64_t tasks = 0;
  int64_t task_ms = 0;
  int64_t excess_ms = 0;
  int32_t worst_stage = 0;
  int32_t worst_attempt = 0;

  [[nodiscard]] double slowdown() const { return ratio(task_ms, task_ms - excess_ms); }
};

// Adds up what each stage says of its hosts, so that one is found although no single stage is proof.
class HostHistory {
 public:
  void add_query(Inspection& inspection);
  // The costliest first. Stages that have left the run's outline are forgotten, which bounds the memory.
  std::vector<SlowHost> slow_hosts(const RunInspection& inspection);
  [[nodiscard]] int64_t compared_stages() const { return std::ssize(stages_); }

 private:
  struct Suspect {
    HostSpeed speed;
    bool reported = false;
  };
  struct ComparedStage {
    int32_t id = 0;
    int32_t attempt = 0;
    int64_t wall_ms = 0;
    int64_t machines = 0;
    std::vector<Suspect> suspects;
  };

  std::vector<ComparedStage> stages_;
};

}  // namespace sparkwatch
