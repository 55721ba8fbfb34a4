#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/plan.hpp"

namespace sparkwatch {

struct ExcerptLine {
  NodeIndex node = kNoNode;
  std::string branch;  // "   :- "
  bool marked = false;
};

// The few operators that explain one: what consumes its rows, and for each input the nearest exchange, join or
// aggregate and the table behind it. Empty if the plan has no node with that id.
std::vector<ExcerptLine> plan_excerpt(const Plan& plan, std::optional<int32_t> node_id);

}  // namespace sparkwatch
