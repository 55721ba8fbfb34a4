#pragma once

#include <cstdint>
#include <vector>

#include "model/fix.hpp"
#include "replay/schedule.hpp"

namespace sparkwatch {

struct Scenario {
  Fix fix;
  bool with_query_fixes = false;  // the ones that the outlines carry
  double cores_factor = 1;
};

struct Outcome {
  int64_t ms = 0;
  int64_t core_ms = 0;           // allocated
  std::vector<int64_t> step_ms;  // how long each step took, with its gap
};

// Runs the schedule's tasks on the slots that their stages had, with the scenario's changes.
Outcome replay(const Schedule& schedule, const Scenario& scenario);

}  // namespace sparkwatch
