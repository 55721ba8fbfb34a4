#pragma once

#include <cstdint>
#include <vector>

#include "store/fleet.hpp"
#include "store/run_index.hpp"

namespace sparkwatch {

struct JobLoss {
  int64_t job = 0;
  double core_seconds = 0;
};

struct RankedFleet {
  Fleet fleet;                                  // with its order and its totals, but no findings and no profiles
  std::vector<std::vector<JobLoss>> most_lost;  // for each of its teams, the few jobs that have lost the most
};

RankedFleet rank_fleet(const RunIndex::Jobs& jobs, const FleetFilter& filter);

}  // namespace sparkwatch
