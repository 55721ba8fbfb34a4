#pragma once

#include <string>

#include "compare/gate.hpp"

namespace sparkwatch {

// For a pull request: the verdict, the figures and the new findings, with the text report folded away below.
std::string comparison_markdown(const compare::Comparison& comparison, const compare::Gate& gate);

}  // namespace sparkwatch
