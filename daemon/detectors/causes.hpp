#pragma once

#include <span>
#include <vector>

#include "detectors/inspection.hpp"

namespace sparkwatch {

// Points each effect at its root, which may be among the `earlier` findings or those `in_caches`, and has the root
// mention it.
void link_causes(std::vector<Candidate>& findings, std::span<const Finding> earlier, const Plan& plan,
                 std::span<const Finding> in_caches = {});

}  // namespace sparkwatch
