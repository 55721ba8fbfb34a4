#include "detectors/tasks/host_speeds.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <span>
#include <string_view>

#include "detectors/tasks/chance.hpp"

namespace sparkwatch {
namespace {

// Garbage collection and waits for shuffle blocks are causes of their own.
int64_t working_ms(const Task& task) { return std::max<int64_t>(time_of(task) - task.gc_ms - task.fetch_wait_ms, 0); }

// The median of `all` without `some`. Both are in ascending order.
float median_without(std::span<const float> all, std::span<const float> some) {
  size_t at = (all.size() - some.size()) / 2;
  for (const float value : some) at += value <= all[at] ? 1 : 0;
  return all[at];
}

class HostComparison {
 public:
  HostComparison(const Inspection& inspection, const Tasks& tasks, const ExpectedTimes& expected)
      : expected_(expected), least_slowdown_(inspection.limit(kHostRatio)), all_(slowdowns_of(tasks)) {}

  [[nodiscard]] HostSpeed speed_of(Machine machine, const Tasks& tasks) const {
    const std::vector<float> own = slowdowns_of(tasks);
    HostSpeed speed{.machine = machine,
                    .slowdown = own[(own.size() - 1) / 2] / median_without(all_, own),
                    .tasks = std::ssize(tasks)};
    if (speed.slowdown < least_slowdown_) return speed;
    speed.surprise = surprise_at_ranks(all_, own);
    for (const Task* task : tasks) {
      speed.task_ms += task->duration_ms;
      speed.excess_ms += excess_ms(*task, speed.slowdown);
      speed.partitions |= uint64_t{1} << (static_cast<uint32_t>(task->partition) % 64);
    }
    return speed;
  }

 private:
  [[nodiscard]] std::vector<float> slowdowns_of(const Tasks& tasks) const {
    constexpr int64_t kJitterMs = 50;
    std::vector<float> slowdowns;
    slowdowns.reserve(tasks.size());
    for (const Task* task : tasks) {
      const int64_t allowed_ms = expected_.ms(*task) + expected_.warm_up_ms(*task);
      slowdowns.push_back(static_cast<float>(ratio(working_ms(*task) + kJitterMs, allowed_ms + kJitterMs)));
    }
    std::ranges::sort(slowdowns);
    return slowdowns;
  }

  const ExpectedTimes& expected_;
  double least_slowdown_;
  std::vector<float> all_;
};

}  // namespace

bool Machine::includes(const Run& run, int32_t other_executor) const {
  return whole_host ? run.executors[other_executor].host == run.executors[executor].host : other_executor == executor;
}

std::string Machine::name(const Run& run) const {
  const std::string host = short_name(run.executors[executor].host);
  return whole_host ? "host " + host : fmt::format("executor {} on {}", short_name(run.executors[executor].id), host);
}

void Machine::name_in(Subjects& subjects, const Run& run) const {
  subjects.executor = short_name(run.executors[executor].id);
  if (whole_host) subjects.host = short_name(run.executors[executor].host);
}

int64_t excess_ms(const Task& task, double slowdown) { return scaled_ms(working_ms(task), 1 - 1 / slowdown); }

std::vector<HostSpeed> compare_hosts(const Inspection& inspection, const Tasks& successes,
                                     const ExpectedTimes& expected) {
  Tasks compared;
  std::map<int32_t, Tasks> by_executor;
  for (const Task* task : successes) {
    if (expected.shows_speed(*task)) by_executor[task->executor].push_back(compared.emplace_back(task));
  }
  if (by_executor.size() < 2) return {};
  std::map<std::string_view, std::vector<int32_t>> by_host;
  for (const auto& [executor, tasks] : by_executor)
    by_host[inspection.run().executors[executor].host].push_back(executor);

  const HostComparison comparison(inspection, compared, expected);
  std::vector<HostSpeed> speeds;
  for (const auto& [host, executors] : by_host) {
    if (by_host.size() > 1) {
      Tasks tasks;
      for (const int32_t executor : executors) std::ranges::copy(by_executor[executor], std::back_inserter(tasks));
      speeds.push_back(comparison.speed_of({executors.front(), true}, tasks));
    }
    if (executors.size() == 1) continue;
    for (const int32_t executor : executors)
      speeds.push_back(comparison.speed_of({executor, false}, by_executor[executor]));
  }
  return speeds;
}

std::vector<HostSpeed> compare_hosts(Inspection& inspection, StageRef ref) {
  constexpr int64_t kLeastTaskMs = 500;
  const std::vector<Task>& tasks = ref.attempt.tasks;
  if (std::ranges::none_of(tasks, [](const Task& task) { return task.run_ms >= kLeastTaskMs; }) ||
      std::ranges::all_of(tasks, [&](const Task& task) { return task.executor == tasks.front().executor; })) {
    return {};
  }
  std::vector<HostSpeed> speeds;
  for (const auto& [branch, successes] : split_by_branch(inspection.plan(), ref)) {
    std::ranges::copy(compare_hosts(inspection, successes, ExpectedTimes(inspection, successes)),
                      std::back_inserter(speeds));
  }
  return speeds;
}

}  // namespace sparkwatch
