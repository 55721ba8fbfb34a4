#pragma once

#include <string>
#include <vector>

#include "detectors/tasks/skew_origin.hpp"

namespace sparkwatch {

// Why AQE left a join's hot partition whole. All the reasons are given, since removing one is no use while another
// holds.
struct UnsplitJoin {
  std::vector<std::string> reasons;
  std::vector<Proposal> changes;  // empty if no setting would make AQE split it
};

UnsplitJoin explain_unsplit_join(Inspection& inspection, const SlowGroup& group, const SkewOrigin& origin, Side side);

}  // namespace sparkwatch
