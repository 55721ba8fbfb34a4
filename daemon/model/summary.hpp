#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/plan_outline.hpp"
#include "model/workload.hpp"

namespace sparkwatch {

// Where the time of some queries went.
struct TimeUse {
  int64_t waiting_ms = 0;  // none of their tasks ran
  int64_t skew_ms = 0;     // a stage waited for a task that had far more data than the others
  int64_t core_ms = 0;     // what the run held, apart from `waiting_ms`

  TimeUse& operator+=(const TimeUse& other);
};

// All the runs of the queries with one shape.
struct QuerySummary {
  std::string shape;
  std::vector<uint64_t> features;  // sorted hashes, for telling how alike two shapes are
  std::set<std::string> tables;    // without dates or run numbers

  // Of its first run.
  std::string description;
  std::optional<int64_t> execution_id;
  std::optional<int64_t> job_id;
  int64_t order = 0;  // how many of the log's queries had ended before it

  Workload completed;
  Workload cut_short;  // the runs that failed or have no end
  TimeUse time_use;    // of the completed runs
  int64_t failed_runs = 0;
  PlanOutline planned;
  PlanOutline executed;  // of the completed runs, with their final join strategies

  void add(const QuerySummary& more);

  [[nodiscard]] int64_t runs() const { return completed.runs() + cut_short.runs(); }
  // A run that stopped half way says little, so it counts only where there is no other.
  [[nodiscard]] const Workload& workload() const { return completed.runs() > 0 ? completed : cut_short; }
};

// What a run has done so far. A query is added just before its final review, and a stage when its last task has ended.
struct RunSummary {
  int64_t queries = 0;  // without quick commands that start no stage, such as SET
  int64_t failed_queries = 0;
  int64_t stages = 0;
  int64_t task_attempts = 0;
  int32_t peak_cores = 0;            // the most that a stage had
  Workload work;                     // of all queries
  bool last_query_completed = true;  // the one that started last

  // Empty unless the command asks for shapes. Past its limit, those that took the least time make room.
  std::map<std::string, QuerySummary> by_shape;
  int64_t dropped_shapes = 0;
  int64_t query_ms = 0;  // while one of them was open
  bool has_stream = false;
  std::map<std::string, std::set<std::string>> query_settings;  // the first few values that they ran with

  [[nodiscard]] int64_t total(Measure measure) const { return work.total(measure).value_or(0); }
};

}  // namespace sparkwatch
