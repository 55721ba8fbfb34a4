#include "compare/time_use.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/statistics.hpp"
#include "replay/coverage.hpp"
#include "replay/outline.hpp"

namespace sparkwatch::compare {
namespace {

// How much sooner the stage would have ended had its longest task had no more data than the others.
double skew_ms_of(const StageAttempt& attempt, int64_t ran_ms, double cores) {
  constexpr double kLeastDataFactor = 2;
  if (attempt.tasks.size() < 2) return 0;
  const Task& longest = *std::ranges::max_element(attempt.tasks, {}, &Task::duration_ms);
  const auto tasks = static_cast<double>(attempt.tasks.size());
  const auto stands_out = [&](int64_t own, int64_t of_all) {
    return static_cast<double>(own) > kLeastDataFactor * static_cast<double>(of_all - own) / (tasks - 1);
  };
  if (!stands_out(longest.volume.bytes_in(), attempt.volume.bytes_in()) &&
      !stands_out(longest.volume.rows_in(), attempt.volume.rows_in())) {
    return 0;
  }
  double task_ms = 0;
  for (const Task& task : attempt.tasks) task_ms += task.duration_ms;
  const double others_ms = (task_ms - longest.duration_ms) / (tasks - 1);
  const double even_ms = task_ms / std::clamp(cores / std::max(attempt.task_cpus, 1), 1.0, tasks);
  return std::max(std::min(longest.duration_ms - others_ms, static_cast<double>(ran_ms) - even_ms), 0.0);
}

}  // namespace

TimeUse time_use_of(const Run& run, const Query& query) {
  std::vector<Period> periods;
  int64_t stage_ms = 0;
  double skew_ms = 0;
  double core_ms = 0;
  for (const auto& stage : query.stages) {
    for (const StageAttempt& attempt : stage->attempts) {
      if (attempt.tasks.empty()) continue;
      const Timestamp first_launch = std::ranges::min_element(attempt.tasks, {}, &Task::launched_at)->launched_at;
      const Period ran{std::max(first_launch, query.started_at),
                       std::min(attempt.latest_event_at, query.latest_event_at)};
      if (ran.ms() <= 0) continue;
      const double cores = mean_cores(run, ran);
      periods.push_back(ran);
      stage_ms = saturating_add(stage_ms, ran.ms());
      skew_ms += skew_ms_of(attempt, ran.ms(), cores);
      core_ms += cores * static_cast<double>(ran.ms());
    }
  }
  const Period whole{query.started_at, std::max(query.started_at, query.latest_event_at)};
  const int64_t working_ms = Coverage(std::move(periods)).of(whole);
  const double share = ratio(working_ms, stage_ms);  // stages that run side by side share the time
  return {.waiting_ms = whole.ms() - working_ms,
          .skew_ms = std::llround(skew_ms * share),
          .core_ms = std::llround(core_ms * share)};
}

}  // namespace sparkwatch::compare
