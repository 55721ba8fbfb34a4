#pragma once

#include <optional>
#include <vector>

#include "model/plan.hpp"
#include "model/stage.hpp"
#include "plan/dialect.hpp"

// Where a native engine runs a plan, and where it leaves the work to Spark.
namespace sparkwatch {

struct Fallback {
  const Engine& engine;
  NodeIndex spark_operator;            // the first that works on the rows
  std::vector<NodeIndex> conversions;  // to rows, and back to columns if that follows in the same stage
};

// The fallback that starts at `node`, if that turns an engine's columns into rows for more than the query's result.
std::optional<Fallback> fallback_at(const Plan& plan, NodeIndex node);

// The engine that runs the stage's operators, or null if Spark runs them all. If the plan does not show the
// stage, the engine that runs the rest of the plan.
const Engine* engine_in(const Plan& plan, const Stage& stage);

}  // namespace sparkwatch
