#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compare/outline.hpp"

namespace sparkwatch::compare {

struct PlanChange {
  Topic topic = Topic::other;
  std::string subject;                // "join on depot_id"
  std::optional<std::string> before;  // "SortMergeJoin"; empty if it was added
  std::optional<std::string> after;   // empty if it was removed
  int64_t count = 1;
};

// By topic.
std::vector<PlanChange> plan_diff(const Outline& before, const Outline& after);

}  // namespace sparkwatch::compare
