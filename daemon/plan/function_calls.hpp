#pragma once

#include <string_view>

#include "model/plan.hpp"
#include "plan/expressions.hpp"

namespace sparkwatch {

// An expression's outermost calls on columns, "score(amount#4, 2)", looking through those that cost next to nothing.
Expressions costly_calls(std::string_view expression);

// Those that a projection, a filter, a Python operator or a partial aggregate makes for each row of its input.
Expressions costly_calls(const Node& node);

}  // namespace sparkwatch
