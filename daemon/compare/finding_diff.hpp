#pragma once

#include "compare/comparison.hpp"

namespace sparkwatch::compare {

// Fills in the findings of each query and of the whole runs, once the plan and setting changes are known. A new finding
// can fail a pull request, so one is called new only if the earlier run had nothing like it, and something other than
// luck can explain it.
void diff_findings(Comparison& comparison);

}  // namespace sparkwatch::compare
