#pragma once

#include "model/run_charts.hpp"
#include "replay/schedule.hpp"

namespace sparkwatch {

// Adds the schedule's own path, by the observed times. A long run comes in parts, one after another.
void extend_critical_path(CriticalPath& path, const Schedule& schedule);

}  // namespace sparkwatch
