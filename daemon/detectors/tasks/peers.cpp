#include "detectors/tasks/peers.hpp"

#include <algorithm>

#include "model/statistics.hpp"
#include "model/units.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

template <typename Measure>
int64_t median_of(const Tasks& tasks, Measure measure) {
  std::vector<int64_t> values;
  values.reserve(tasks.size());
  for (const Task* task : tasks) values.push_back(measure(*task));
  return median(std::move(values));
}

}  // namespace

double Typical::data_ratio(const Task& task) const {
  // Below these, a ratio is that of file footers and block headers.
  constexpr int64_t kNoiseBytes = 64 * kKiB;
  constexpr int64_t kNoiseRows = 10;
  return std::max(ratio(task.volume.bytes_in(), std::max(bytes, kNoiseBytes)),
                  ratio(task.volume.rows_in(), std::max(rows, kNoiseRows)));
}

Tasks successes_of(const StageAttempt& attempt) {
  Tasks successes;
  for (const Task& task : attempt.tasks) {
    if (task.succeeded()) successes.push_back(&task);
  }
  return successes;
}

std::map<NodeIndex, Tasks> split_by_branch(const Plan& plan, StageRef ref) {
  const std::vector<NodeIndex> by_row = union_inputs_by_task(plan, ref.stage);
  std::map<NodeIndex, Tasks> branches;
  for (const Task* task : successes_of(ref.attempt))
    branches[task->metric_row == Task::kNotCounted ? kNoNode : by_row[task->metric_row]].push_back(task);
  return branches;
}

Typical typical_of(const Tasks& tasks) {
  if (tasks.empty()) return {};
  const Task* slowest = *std::ranges::max_element(tasks, {}, [](const Task* task) { return task->run_ms; });
  const bool counts_rows = std::ranges::any_of(tasks, [](const Task* task) { return task->volume.rows_in() > 0; });
  const auto has_data = [&](const Task* task) {
    return (counts_rows ? task->volume.rows_in() : task->volume.bytes_in()) > 0;
  };
  Tasks peers = tasks;
  if (peers.size() > 1) std::erase(peers, slowest);
  const bool any_with_data = std::ranges::any_of(peers, has_data);
  if (any_with_data) std::erase_if(peers, std::not_fn(has_data));
  return {.ms = median_of(peers, time_of),
          .bytes = median_of(peers, [](const Task& task) { return task.volume.bytes_in(); }),
          .rows = median_of(peers, [](const Task& task) { return task.volume.rows_in(); }),
          .gc_ms = median_of(peers, [](const Task& task) { return task.gc_ms; }),
          .fetch_wait_ms = median_of(peers, [](const Task& task) { return task.fetch_wait_ms; }),
          .peers = std::ssize(peers),
          .alone = !any_with_data && has_data(slowest)};
}

int64_t slots_of(const StageAttempt& attempt, int64_t cpus_per_task) {
  std::vector<std::pair<Timestamp, int32_t>> changes;
  changes.reserve(2 * attempt.tasks.size());
  for (const Task& task : attempt.tasks) {
    changes.emplace_back(task.launched_at, 1);
    // The driver notes a task's finish a little after it has launched the next in its place.
    changes.emplace_back(task.launched_at + std::max<int64_t>(std::min<int64_t>(time_of(task), task.duration_ms), 1),
                         -1);
  }
  std::ranges::sort(changes);
  int64_t running = 0;
  int64_t peak = 1;
  for (const auto& [time, change] : changes) peak = std::max(peak, running += change);
  const int64_t offered = attempt.cores / std::max<int64_t>(cpus_per_task, 1);
  return attempt.planned_tasks <= offered ? std::max(peak, offered) : peak;
}

}  // namespace sparkwatch
