#pragma once

#include "detectors/tasks/skew_origin.hpp"

namespace sparkwatch {

// Adds why AQE did not help, and what would.
void advise_on_skew(Inspection& inspection, const SlowGroup& group, const SkewOrigin& origin, Candidate& finding);

}  // namespace sparkwatch
