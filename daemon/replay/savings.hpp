#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "replay/replay.hpp"

namespace sparkwatch {

// What one of several fixes is worth.
struct Saving {
  int64_t ms = 0;        // its share of what all would save together
  int64_t core_ms = 0;   // likewise
  int64_t joint_ms = 0;  // what it saves by itself, or once the others are made, whichever is more
  size_t group = 0;      // the same for fixes that pay only together, such as those of parallel stages
};

// Takes a bounded number of replays, however many fixes there are. `base` is the scenario that they are added to.
std::vector<Saving> share_savings(const Schedule& schedule, std::span<const Fix> fixes, const Scenario& base = {});

}  // namespace sparkwatch
