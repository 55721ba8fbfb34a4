#include "model/stage.hpp"

#include <algorithm>

#include "model/statistics.hpp"

namespace sparkwatch {

void add_failures(std::vector<FailureGroup>& groups, const FailureGroup& more) {
  constexpr size_t kMostGroups = 32;
  auto group = std::ranges::find(groups, more.failure, &FailureGroup::failure);
  if (group == groups.end() && groups.size() >= kMostGroups)
    group = std::ranges::find(groups, Failure{}, &FailureGroup::failure);
  if (group == groups.end())
    group = groups.insert(group, {.failure = groups.size() < kMostGroups ? more.failure : Failure{}});
  group->tasks += more.tasks;
  group->wasted_ms += more.wasted_ms;
}

StageSummary summarise(const Stage& stage, const StageAttempt& attempt) {
  StageSummary summary{.id = stage.id, .attempt = attempt.number, .status = attempt.status, .volume = attempt.volume};
  std::vector<int32_t> run_times;
  for (const Task& task : attempt.tasks) {
    if (task.succeeded()) run_times.push_back(task.run_ms);
    summary.failed_tasks += task.outcome == TaskOutcome::failed ? 1 : 0;
    summary.killed_tasks += task.outcome == TaskOutcome::killed ? 1 : 0;
  }
  summary.succeeded_tasks = std::ssize(run_times);
  if (!run_times.empty()) {
    const int32_t longest = std::ranges::max(run_times);
    summary.task_run_time = {.median_ms = median(std::move(run_times)), .max_ms = longest};
  }
  return summary;
}

const char* name_of(Status status) {
  constexpr std::array kNames{"running", "completed", "failed", "unfinished"};
  return kNames.at(static_cast<size_t>(status));
}

}  // namespace sparkwatch
