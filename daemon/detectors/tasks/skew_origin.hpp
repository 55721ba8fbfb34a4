#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "detectors/tasks/slow_tasks.hpp"

namespace sparkwatch {

// Where a hot task's data came from, and what brought it together.
struct SkewOrigin {
  std::string_view cause;
  NodeIndex node = kNoNode;     // the operator to blame
  NodeIndex shuffle = kNoNode;  // that delivered the data
  std::optional<Side> side;     // of a join
  Expressions keys;
  std::string table;
  bool inherited = false;  // the stage only follows the uneven tasks of an earlier one
  // Of that shuffle alone, where the log tells them apart.
  int64_t hot_bytes = 0;
  int64_t median_bytes = 0;
};

SkewOrigin find_skew_origin(Inspection& inspection, const SlowGroup& group);

}  // namespace sparkwatch
