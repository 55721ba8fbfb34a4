#include "model/fix.hpp"

#include <algorithm>

namespace sparkwatch {

bool Fix::empty() const {
  return stages.empty() && driver_work.empty() && least_cores == 0 && faster_executors.empty() &&
         side_by_side.empty() && idle_timeout_ms == 0;
}

void Fix::include(const Fix& other) {
  const auto append = [](auto& to, const auto& more) { to.insert(to.end(), more.begin(), more.end()); };
  append(stages, other.stages);
  append(driver_work, other.driver_work);
  append(faster_executors, other.faster_executors);
  append(side_by_side, other.side_by_side);
  idle_timeout_ms = std::max(idle_timeout_ms, other.idle_timeout_ms);
  least_cores = std::max(least_cores, other.least_cores);
}

}  // namespace sparkwatch
