#pragma once

#include <string>

#include "compare/comparison.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {

std::string comparison_text(const compare::Comparison& comparison, const Terminal& terminal);

}  // namespace sparkwatch
