#pragma once

#include <span>

#include "api/json_writer.hpp"
#include "model/finding.hpp"
#include "model/plan.hpp"

namespace sparkwatch {

// Adds `nodes`, `edges`, `flows` and `codegen_groups` to the open object. The findings' node ids must be this plan's.
void add_drawn_plan(JsonWriter& json, const Plan& plan, std::span<const Finding> findings);

}  // namespace sparkwatch
