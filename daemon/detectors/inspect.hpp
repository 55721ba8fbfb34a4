#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "detectors/detector.hpp"
#include "model/finding.hpp"
#include "model/query.hpp"
#include "replay/run_outline.hpp"

// The moments at which an execution is judged. Findings come back graded, linked to their causes and ordered.
namespace sparkwatch {

struct Subject {
  const Run& run;
  const Query& query;
  const Tuning& tuning;
  std::function<Plan()> build_plan;  // costly, and called only once some figure has passed a minimum
  RunOutline& outline;
  std::function<std::vector<StageOutline>(Period)> neighbours;  // the stages of other queries that ran then
  std::function<void(Inspection&)> show_run_checks;             // at the query's end
  std::span<const Finding> in_caches = {};  // of ended queries, which may have effects wherever their caches are read
};

struct StageRef {
  const Stage& stage;
  const StageAttempt& attempt;
};

struct Silence {
  Timestamp now = 0;            // on the driver's clock
  int64_t unflushed_bytes = 0;  // how much of the log Spark may be holding back
};

struct StageFindings {
  std::vector<Finding> findings;
  // Stages whose operators Spark has not logged yet. Only their failures are among the findings.
  std::vector<const Stage*> ahead_of_plan;
};

// In a query of very many stages, one that is too short for a warning is left to the query's end.
bool can_wait_for_the_end(const Subject& subject, StageRef ref);

// When stages have completed. Their findings may be effects of `earlier` ones.
StageFindings inspect_stages(const Subject& subject, const std::vector<const Stage*>& stages,
                             std::span<const Finding> earlier);

// When the execution has ended and its plan is filled in.
std::vector<Finding> inspect_query(const Subject& subject);

// While stages are still running. One that has been warned of among the `earlier` findings is left alone.
std::vector<Finding> inspect_silence(const Subject& subject, const Silence& silence, std::span<const Finding> earlier);

}  // namespace sparkwatch
