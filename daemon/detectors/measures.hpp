#pragma once

#include "model/query.hpp"

namespace sparkwatch {

// An ended execution's worst ratios, whether or not they make a finding. Each is 1 where the work is too small for a
// ratio to mean anything.
struct Measures {
  double task_time_skew = 1;
  double task_bytes_skew = 1;
  double fanout = 1;
};

Measures measure(const Query& query);

}  // namespace sparkwatch
