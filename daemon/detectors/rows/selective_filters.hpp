#pragma once

#include <cstdint>
#include <vector>

#include "detectors/inspection.hpp"

namespace sparkwatch {

// A Filter that dropped most of a large input.
struct SelectiveFilter {
  NodeIndex node = kNoNode;
  NodeIndex source = kNoNode;  // the operator that its rows came from
  int64_t rows_in = 0;
  int64_t rows_out = 0;
  Expressions terms;  // the job's own, without null checks and runtime filters; never empty

  [[nodiscard]] double dropped() const { return 1 - ratio(rows_out, rows_in); }
};

std::vector<SelectiveFilter> find_selective_filters(Inspection& inspection, const Threshold& least_rows,
                                                    const Threshold& least_dropped);

// Has the finding's fix shorten the stage in proportion to the rows that it need not have handled.
void skip_dropped_rows(Inspection& inspection, const SelectiveFilter& filter, Candidate& finding);

}  // namespace sparkwatch
