#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/plan_outline.hpp"

namespace sparkwatch::compare {

struct PlanChange {
  PlanTopic topic = PlanTopic::other;
  std::string subject;                // "join on depot_id"
  std::optional<std::string> before;  // "SortMergeJoin"; empty if it was added
  std::optional<std::string> after;   // empty if it was removed
  int64_t count = 1;
};

// By topic.
std::vector<PlanChange> plan_diff(const PlanOutline& before, const PlanOutline& after);

}  // namespace sparkwatch::compare
