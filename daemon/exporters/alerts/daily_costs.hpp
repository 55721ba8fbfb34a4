#pragma once

#include <cstdint>
#include <map>

#include "model/task.hpp"
#include "pipeline/notification_rule.hpp"

namespace sparkwatch {

// A run's core time so far. It starts and goes on by the log's clock.
struct RunCost {
  Timestamp started_at = 0;
  Timestamp latest_at = 0;
  bool ended = false;
  double core_seconds = 0;
  std::map<uint64_t, double> lost_core_seconds;  // by problem, which is its alert's key
  Timestamp added_at = 0;                        // on the policy's clock, and not stored
};

// One job's core time in the last two days, and what each of its problems lost, by the hour.
struct DailyCosts {
  using ByHour = std::map<int64_t, double>;  // core-seconds, by hours since the epoch

  struct Day {
    double lost_core_seconds = 0;
    double core_seconds = 0;
  };

  ByHour allocated;
  std::map<uint64_t, ByHour> lost;
  std::map<uint64_t, RunCost> counted;  // by run: those that are still going, and the last few that ended
  Timestamp updated_at = 0;             // on the policy's clock

  // Adds what the run has cost since it was last added. Returns the problems that have grown and now pass the rule.
  std::map<uint64_t, Day> add(uint64_t run_key, const RunCost& cost, const NotificationRule& rule);
};

}  // namespace sparkwatch
