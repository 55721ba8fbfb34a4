#pragma once

#include <span>
#include <vector>

#include "detectors/inspection.hpp"

namespace sparkwatch {

// Points each effect at its root, which may be among the `earlier` findings, and has the root mention it.
void link_causes(std::vector<Candidate>& findings, std::span<const Finding> earlier, const Plan& plan);

}  // namespace sparkwatch
