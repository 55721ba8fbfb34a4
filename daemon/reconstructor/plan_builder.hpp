#pragma once

#include <functional>

#include "model/query.hpp"

namespace sparkwatch {

using OnBadLine = std::function<void(const SkippedLine&)>;

// The latest plan with roles, graph ids, figures and stages, from what the execution holds now. A logged plan that
// will not parse is reported and dropped in favour of the one before it.
Plan build_latest_plan(Query& query, const OnBadLine& on_bad_line);

// The plan before AQE changed it, with roles and no figures. Empty if the log has none.
Plan build_initial_plan(const Query& query);

}  // namespace sparkwatch
