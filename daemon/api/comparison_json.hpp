#pragma once

#include <string>

#include "compare/comparison.hpp"

namespace sparkwatch {

std::string comparison_json(const compare::Comparison& comparison);

}  // namespace sparkwatch
