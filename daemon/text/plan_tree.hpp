#pragma once

#include <string>

#include "model/plan.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {

// The plan in the shape of Spark's `explain`, with node ids and figures in columns on the left. A reused subtree is
// drawn once. One that lies too deep is continued from the left margin, so the text stays linear in the plan's size.
std::string plan_tree(const Plan& plan, const Terminal& terminal);

}  // namespace sparkwatch
