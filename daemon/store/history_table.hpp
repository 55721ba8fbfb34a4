#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "detectors/history.hpp"

namespace sparkwatch {

// Good runs, as the baseline of their jobs' later ones. Logs are read in any order, so storing a run has its job's runs
// judged again from there on.
class Database;

// What a verdict on a run needs for its alert.
struct RunOrigin {
  Timestamp news_until = 0;  // a later verdict notifies nobody
  std::string directory;
};

struct UnjudgedRun {
  compare::PastRun figures;
  RunOrigin origin;
  bool regressed = false;  // by an earlier verdict
};

// After `save_run`, for a log that has ended or is given up. A run that is not good leaves the history.
void save_to_history(Database& database, uint64_t run_key, const Run& run, const RunOrigin& origin, Timestamp now);

// The history of the stored run's job, as it was when that run started. `work` is its PastRun::work, if known. The
// result reads from `database`, so it lasts only as long as the transaction.
JobHistory load_history(Database& database, uint64_t run_key, Timestamp started_at, std::optional<uint64_t> work);
// Those that started within this time before the latest, oldest first.
std::vector<compare::PastRun> load_good_runs(Database& database, int64_t job, int64_t within_ms);

// Takes a few runs of one job off the queue, oldest first. The job's history must have been whole since `since`, as far
// as can be told: no run has come in out of order.
std::vector<UnjudgedRun> take_unjudged(Database& database, Timestamp since);
bool has_unjudged(Database& database, Timestamp since);
bool job_has_unjudged(Database& database, uint64_t run_key);
void save_verdict(Database& database, uint64_t run_key, bool regressed);

}  // namespace sparkwatch
