#pragma once

#include <string>
#include <variant>

#include "events/events.hpp"

namespace sparkwatch::events {

// The operator tree in the `plan` of an ExecutionStart or a PlanUpdate, with its metrics declared but not filled in.
std::variant<Plan, BadLine> read_plan_tree(const std::string& plan);

}  // namespace sparkwatch::events
