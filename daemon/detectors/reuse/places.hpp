#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "detectors/candidate.hpp"
#include "model/query.hpp"

// What findings about a run keep of a query, to point at it once its plan and its tasks are gone.
namespace sparkwatch {

// The action that started it, "count at job.py:12", or as much of that as Spark knew. It may be empty.
std::string action_of(const Query& query);

// "execution 3 (`count at job.py:12`)"
std::string place_of(const Query& query);

// The tables that are read at or below a node, each once.
std::vector<std::string> tables_below(const Plan& plan, NodeIndex node);

// Task time in one stage attempt that a fix would do away with.
struct AvoidableWork {
  AvoidableWork(StageRef ref, double share);

  int32_t stage_id;
  int32_t attempt;
  double stage_ms;
  double ms;
};

// Adds the work to the finding's fix, and points the finding at the stage with the most.
void avoid_work(Candidate& finding, const std::vector<AvoidableWork>& work);

}  // namespace sparkwatch
