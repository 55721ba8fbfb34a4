#pragma once

#include <optional>
#include <vector>

#include "pipeline/receiver.hpp"
#include "store/history_table.hpp"
#include "store/run_table.hpp"

namespace sparkwatch {

struct RunVerdict {
  StoredRun stored;
  RunOrigin origin;
  std::optional<Finding> regression;
  bool regressed_before = false;  // by an earlier verdict, on less history
};

// The one way in which `watch`, `backtest` and `jobs` judge runs by their history. Judges a few that `take_unjudged`
// gives, and stores their findings. Empty once none is left.
std::vector<RunVerdict> judge_some_runs(Database& database, const AnalysisOptions& options, Timestamp whole_since);

// Stores a regression or an overrun.
void save_slow_run(Database& database, uint64_t run_key, const Finding& finding);

}  // namespace sparkwatch
