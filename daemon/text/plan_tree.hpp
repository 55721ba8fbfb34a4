#pragma once

#include <span>
#include <string>

#include "model/finding.hpp"
#include "model/query.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {

// The plan in the shape of Spark's `explain`, with node ids and figures in columns on the left. A reused subtree is
// drawn once. One that lies too deep is continued from the left margin, so the text stays linear in the plan's size.
// Each stage is summed up above its topmost operator, and each finding stands under its operator.
std::string plan_tree(const Query& query, std::span<const Finding> findings, const Terminal& terminal);

}  // namespace sparkwatch
