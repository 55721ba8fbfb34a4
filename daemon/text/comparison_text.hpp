#pragma once

#include <string>

#include "compare/comparison.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {

std::string comparison_text(const compare::Comparison& comparison, const Terminal& terminal);

namespace compare {

// Its last two lines: "The plan changed in 1 of 4 queries." and "1 new finding, 2 gone."
std::string queries_sentence(const Comparison& comparison);
std::string findings_sentence(const Comparison& comparison, const Terminal& terminal);

}  // namespace compare
}  // namespace sparkwatch
