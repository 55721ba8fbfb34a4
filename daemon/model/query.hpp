#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/plan.hpp"
#include "model/redaction.hpp"
#include "model/run.hpp"
#include "model/stage.hpp"

namespace sparkwatch {

// A line that holds a plan, kept as bytes because a later update usually replaces it before anything needs it.
struct LoggedPlan {
  std::string json;
  std::string file;
  int64_t line = 0;
};

struct MicroBatch {
  std::string stream_id;  // the same across restarts from one checkpoint
  int64_t number = 0;

  bool operator==(const MicroBatch&) const = default;
};

// One SQL execution, or one job that belongs to none: the unit that is judged and reported.
struct Query {
  std::optional<int64_t> id;      // empty for a job without SQL
  std::optional<int64_t> job_id;  // only for such a job
  std::string description;        // may hold SQL text, so never send it anywhere
  std::string user;               // its owner on a shared server, otherwise empty
  std::optional<Job> own_job;     // if its properties give it other labels than its run has; see `job_of`
  std::string shape;              // set with its first finding, or at its end if the command keeps shapes
  Status status = Status::running;
  std::optional<Error> error;  // if it failed, and the log says why
  Timestamp started_at = 0;
  Timestamp latest_event_at = 0;  // its end, once it has ended
  std::optional<MicroBatch> batch;
  bool continues_batch = false;  // another execution has done work for its micro-batch before it
  bool wraps_failure = false;    // an execution of its micro-batch failed inside it
  std::string stream_plan;       // under `foreachBatch`, the logged plan of the execution around it
  Properties properties;         // its own, which take precedence over the application's

  std::vector<std::shared_ptr<Stage>> stages;  // overlapping jobs can share a stage
  std::vector<AccumulatorUpdate> driver_updates;
  std::shared_ptr<const Redactor> redactor;  // for its plans, when they are parsed
  std::vector<LoggedPlan> logged_plans;      // the first and the latest few
  Plan plan;                                 // the final plan with its figures; filled when the execution is reported

  // Tells a run's executions and its Spark jobs without SQL from each other.
  [[nodiscard]] int64_t key() const { return id.value_or(-1 - job_id.value_or(0)); }
  [[nodiscard]] int64_t duration_ms() const { return latest_event_at - started_at; }
  // Such as SET or CREATE VIEW. It is neither counted nor listed as a query.
  [[nodiscard]] bool is_quick_command() const;
};

// The execution's own value of a Spark property, or else the application's.
std::optional<std::string_view> property(const Run& run, const Query& query, std::string_view key);

const Job& job_of(const Run& run, const Query& query);

// Who ran it: its owner on a shared server, or else the application's user.
const std::string& owner(const Run& run, const Query& query);

}  // namespace sparkwatch
