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

// Core time over one of the fleet's periods.
struct PeriodTotals {
  int64_t allocated_core_ms = 0;
  int64_t lost_core_ms = 0;
};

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
  std::vector<PeriodTotals> by_period;  // oldest first
};

// A job's problem, over all the runs that have had it.
struct Problem {
  std::string app_name;
  Finding finding;       // its latest
  uint64_t run_key = 0;  // of that, like the next
  std::optional<int64_t> query_key;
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
  std::optional<Problem> top_fix;   // the first of its standing problems
  std::optional<Finding> last_regression;
  std::optional<compare::Sizing> sizing;
  std::optional<compare::Growth> growth;
};

// The jobs with one value of a label, which is empty for those that lack it.
struct FleetTeam {
  std::string name;
  int64_t jobs = 0;
  FleetTotals totals;
  std::optional<Problem> top_fix;  // of its few jobs that have lost the most
};

// What a job's history led one to expect of a run.
struct UsualRange {
  int64_t low_ms = 0;
  int64_t ms = 0;
  int64_t high_ms = 0;
  uint64_t typical_run = 0;
};

struct JobRun {
  uint64_t key = 0;
  std::optional<int64_t> length_ms;  // of a good run, as its history counts it
  std::optional<UsualRange> usual;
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

  [[nodiscard]] bool admits(const Job& job) const;
};

// Costliest first: in money if every job has a cost, and otherwise in core time.
struct Fleet {
  FleetTotals totals;
  int64_t job_count = 0;  // also those past `most_jobs`
  std::vector<FleetJob> jobs;
  Timestamp periods_end_at = 0;  // the latest start of a run
  int64_t period_ms = 0;
  std::string team_label;
  std::vector<FleetTeam> teams;  // empty if no job has the label
};

// The same in every state and report, so that a link can hold it.
uint64_t job_key(const Job& job);

Fleet load_fleet(Database& database, const FleetFilter& filter);
// Those that the job's latest runs still have, costliest first.
std::vector<Problem> load_standing_problems(Database& database, int64_t job, Timestamp started_since, size_t limit);
// Each job's warnings of one kind as one, worst first. Accepted and intended findings are left out.
std::vector<Problem> load_recent_problems(Database& database, Timestamp observed_since, size_t limit);
// Oldest first.
std::vector<uint64_t> runs_of_job(Database& database, int64_t job);
// Newest first.
std::vector<JobRun> latest_runs_of_job(Database& database, int64_t job, size_t limit);

}  // namespace sparkwatch
