#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compare/growth.hpp"
#include "compare/sizing.hpp"
#include "model/finding.hpp"
#include "model/job.hpp"

namespace sparkwatch {

class Database;

// Of some runs. Money is there only if prices were configured when they were read.
struct FleetTotals {
  int64_t runs = 0;
  int64_t failed_runs = 0;
  int64_t regressions = 0;
  int64_t allocated_core_ms = 0;
  int64_t busy_core_ms = 0;
  int64_t lost_core_ms = 0;
  std::optional<double> cost;
  std::optional<double> lost_cost;
  std::string currency;
};

// Of the problems that a job's latest runs still have, the one that has cost the most.
struct TopFix {
  std::string app_name;
  Finding finding;  // its latest
  double lost_core_seconds = 0;
  double lost_seconds = 0;
  int64_t runs = 0;
};

struct FleetJob {
  int64_t id = 0;
  Job job;
  FleetTotals totals;
  Timestamp last_started_at = 0;
  std::optional<int64_t> usual_ms;  // the median of its recent good runs
  std::optional<TopFix> top_fix;
  std::optional<Finding> last_regression;
  std::optional<compare::Sizing> sizing;
  std::optional<compare::Growth> growth;
};

// The jobs with one value of a label, which is empty for those that lack it.
struct FleetTeam {
  std::string name;
  int64_t jobs = 0;
  FleetTotals totals;
  std::optional<TopFix> top_fix;
};

struct JobRun {
  uint64_t key = 0;
  bool regressed = false;
  bool plan_changed = false;  // since the good run before it that did the same work
};

struct FleetFilter {
  std::optional<uint64_t> key;  // as `job_key` gives it
  std::optional<std::string> app_name;
  std::vector<std::string> labels;  // NAME=VALUE; a job must have them all
  Timestamp started_since = INT64_MIN;
  std::string team_label = "team";
  bool by_recoverable = false;  // or by what was allocated
  size_t most_jobs = SIZE_MAX;
};

// Costliest first: in money if every job has a cost, and otherwise in core time.
struct Fleet {
  FleetTotals totals;
  int64_t job_count = 0;  // also those past `most_jobs`
  std::vector<FleetJob> jobs;
  std::string team_label;
  std::vector<FleetTeam> teams;  // empty if no job has the label
};

// The same in every state and report, so that a link can hold it.
uint64_t job_key(const Job& job);

Fleet load_fleet(Database& database, const FleetFilter& filter);
// Oldest first.
std::vector<uint64_t> runs_of_job(Database& database, int64_t job);
// Newest first.
std::vector<JobRun> latest_runs_of_job(Database& database, int64_t job, size_t limit);

}  // namespace sparkwatch
