#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "replay/outline.hpp"

namespace sparkwatch {

// Some stages, with what each waited for and the gaps in which the driver worked: a query's, or a run's.
struct Schedule {
  // A stage, or a point at which several have ended.
  struct Step {
    const StageOutline* stage = nullptr;
    std::vector<int32_t> parents;
    Period gap;           // from its last parent's end to its own start, as observed
    float gap_cores = 0;  // held meanwhile
    bool is_neighbour = false;
  };

  // `neighbours` belong to other queries. They start when they really did, and compete for the slots. The outlines must
  // outlive the schedule.
  Schedule(const Run& run, Period whole, std::span<const StageOutline> stages,
           std::span<const StageOutline> neighbours = {});

  Period period;
  std::vector<Step> steps;                             // parents come first, and the last is the end
  std::unordered_map<int64_t, int32_t> query_entries;  // by query key: the step on which all of its stages wait
  std::unordered_map<int64_t, int32_t> by_stage;       // by `stage_key`
  int32_t executor_cores = 1;
};

inline int64_t stage_key(int32_t stage_id, int32_t attempt) { return int64_t{stage_id} << 32 | attempt; }

}  // namespace sparkwatch
