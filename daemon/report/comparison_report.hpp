#pragma once

#include <string>

#include "compare/comparison.hpp"
#include "report/terminal.hpp"

namespace sparkwatch {

std::string comparison_text(const compare::Comparison& comparison, const Terminal& terminal);
std::string comparison_json(const compare::Comparison& comparison);

}  // namespace sparkwatch
