#include "replay/task_groups.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "model/statistics.hpp"

namespace sparkwatch {
namespace {

// Executors whose tasks took far longer than the others' did, on average.
std::unordered_set<int32_t> slow_executors(const TaskGroups& tasks) {
  constexpr size_t kMostNamed = 16;
  constexpr double kSlowFrom = 1.3;
  std::unordered_map<int32_t, std::pair<double, double>> sums;
  for (const TaskGroup& group : tasks) {
    auto& [ms, count] = sums[group.executor];
    ms += static_cast<double>(group.ms) * group.count;
    count += group.count;
  }
  std::vector<std::pair<double, int32_t>> means;
  means.reserve(sums.size());
  for (const auto& [executor, sum] : sums) means.emplace_back(sum.first / sum.second, executor);
  std::ranges::sort(means, std::greater());
  std::unordered_set<int32_t> slow;
  for (const auto& [mean, executor] : means) {
    if (slow.size() < kMostNamed && mean >= kSlowFrom * means[means.size() / 2].first) slow.insert(executor);
  }
  return slow;
}

void mark_highest(const TaskGroups& tasks, size_t count, float (*measure)(const TaskGroup&), std::vector<bool>& marks) {
  std::vector<std::pair<float, size_t>> highest;
  for (size_t at = 0; at < tasks.size(); ++at) {
    const float value = measure(tasks[at]);
    if (highest.size() == count) {
      if (value <= highest.front().first) continue;
      std::ranges::pop_heap(highest, std::greater());
      highest.pop_back();
    }
    highest.emplace_back(value, at);
    std::ranges::push_heap(highest, std::greater());
  }
  for (const auto& [value, at] : highest) marks[at] = true;
}

// Gives the nth launch the nth finish. Slots then fill and empty exactly as they did, and neighbours take about equally
// long, so that little is lost by merging them.
void pair_in_order(const std::vector<TaskGroup*>& tasks) {
  std::vector<float> finishes;
  finishes.reserve(tasks.size());
  for (const TaskGroup* task : tasks) finishes.push_back(task->launched_ms + task->ms);
  std::ranges::sort(finishes);
  for (size_t at = 0; at < tasks.size(); ++at) tasks[at]->ms = std::max(finishes[at] - tasks[at]->launched_ms, 0.0F);
}

void merge_into(TaskGroup& group, const TaskGroup& more) {
  const float share = static_cast<float>(more.count) / static_cast<float>(group.count + more.count);
  group.launched_ms += share * (more.launched_ms - group.launched_ms);
  group.ms += share * (more.ms - group.ms);
  group.pause_ms += share * (more.pause_ms - group.pause_ms);
  group.count += more.count;
}

// Each named task runs once, from when its first attempt did, and for as long as its successful or its longest one.
void keep_one_attempt(TaskGroups& tasks, const std::unordered_set<int32_t>& indices) {
  std::unordered_map<int32_t, TaskGroup*> firsts;
  for (TaskGroup& task : tasks) {
    if (!indices.contains(task.index)) continue;
    const auto [entry, is_first] = firsts.try_emplace(task.index, &task);
    if (is_first) continue;
    TaskGroup& first = *entry->second;
    if (!first.succeeded && (task.succeeded || task.ms > first.ms)) {
      first.ms = task.ms;
      first.succeeded = task.succeeded;
    }
    task.count = 0;
  }
  std::erase_if(tasks, [](const TaskGroup& task) { return task.count == 0; });
}

// More tasks are as uneven as the ones that they are cut from, and a hot one stays whole. Fewer are even.
TaskGroups repartitioned(const TaskGroups& tasks, int64_t count) {
  const int64_t before = count_of(tasks);
  if (count < before)
    return {
        {.ms = static_cast<float>(work_ms(tasks) / static_cast<double>(count)), .count = static_cast<int32_t>(count)}};
  constexpr double kHot = 3;
  const double all_ms = work_ms(tasks);
  TaskGroups pieces;
  int64_t cut = 0;
  int64_t made = 0;
  for (TaskGroup group : tasks) {
    const int64_t share = (cut += group.count) * count / before - made;
    made += share;
    if (group.count == 1 && before > 1 && group.ms > kHot * (all_ms - group.ms) / static_cast<double>(before - 1)) {
      pieces.push_back(group);
      continue;
    }
    group.ms *= static_cast<float>(ratio(before, count));
    group.pause_ms *= static_cast<float>(ratio(group.count, share));
    group.count = static_cast<int32_t>(share);
    pieces.push_back(group);
  }
  return pieces;
}

}  // namespace

TaskGroups task_groups(const StageAttempt& attempt, Timestamp end) {
  TaskGroups groups;
  groups.reserve(attempt.tasks.size() + attempt.open_tasks.size());
  const auto add = [&](const auto& task, Timestamp released_at, bool succeeded) {
    const int64_t launched = std::max<int64_t>(task.launched_at - attempt.submitted_at, 0);
    const int64_t held = std::min(released_at, end) - task.launched_at;
    if (held < 0 || (held == 0 && !succeeded)) return;
    // Until the loop below, `pause_ms` is how long its slot had been free.
    groups.push_back({static_cast<float>(launched), static_cast<float>(held),
                      static_cast<float>(std::min<int64_t>(task.slot_free_ms, launched)), 1, task.executor, task.index,
                      succeeded});
  };
  for (const Task& task : attempt.tasks) add(task, task.finished_at() - task.overlap_ms, task.succeeded());
  for (const auto& [id, task] : attempt.open_tasks) add(task, end, false);
  std::ranges::sort(groups, [](const TaskGroup& left, const TaskGroup& right) {
    return left.launched_ms != right.launched_ms ? left.launched_ms < right.launched_ms : left.index < right.index;
  });

  // A short wait for a free slot is part of what a task costs. After a long one, the scheduler set the pace: it was
  // waiting for locality, for a failure to retry, or for itself.
  constexpr float kShortMs = 100;
  double waits_ms = 0;
  for (const TaskGroup& task : groups) waits_ms += task.pause_ms < task.launched_ms ? task.pause_ms : 0;
  const double busy_ms = work_ms(groups);
  const float usual_ms =
      waits_ms <= busy_ms ? static_cast<float>(ratio(static_cast<int64_t>(busy_ms), std::ssize(groups))) : 0;
  std::unordered_set<int32_t> failed;
  float previous = 0;
  for (TaskGroup& task : groups) {
    const float waited = task.pause_ms;
    const float since_previous = task.launched_ms - previous;
    const bool is_retry = !failed.empty() && failed.contains(task.index);
    if (!task.succeeded) failed.insert(task.index);
    const float short_ms =
        is_retry ? kShortMs : std::max({kShortMs, task.ms / 10, waited < task.launched_ms ? usual_ms : 0});
    if (waited <= short_ms || (waited < since_previous && !is_retry)) {
      task.ms += waited;
      task.launched_ms = std::max(task.launched_ms - waited, previous);
      task.pause_ms = 0;
    } else {
      task.pause_ms = since_previous;
    }
    previous = task.launched_ms;
  }
  return groups;
}

TaskGroups merged(TaskGroups tasks, size_t most, const std::unordered_set<int32_t>& named) {
  if (tasks.size() <= most) return tasks;
  std::vector<bool> alone(tasks.size());
  mark_highest(
      tasks, most / 4, [](const TaskGroup& task) { return task.launched_ms + task.ms; }, alone);
  mark_highest(
      tasks, most / 8, [](const TaskGroup& task) { return task.ms; }, alone);
  const std::unordered_set<int32_t> slow = slow_executors(tasks);
  const size_t neighbours = tasks.size() / (most / 2) + 1;
  std::map<int32_t, std::vector<TaskGroup*>> by_executor;
  for (size_t at = 0; at < tasks.size(); ++at) {
    TaskGroup& task = tasks[at];
    if (!named.empty() && named.contains(task.index)) alone[at] = true;
    if (alone[at]) continue;
    task.index = TaskGroup::kSeveral;
    if (slow.empty() || !slow.contains(task.executor)) task.executor = TaskGroup::kSeveral;
    if (task.count == 1) by_executor[task.executor].push_back(&task);
  }
  for (const auto& [executor, alike] : by_executor) pair_in_order(alike);

  TaskGroups groups;
  size_t open_from = 0;  // the groups from here on can take more tasks
  for (size_t at = 0; at < tasks.size(); ++at) {
    const TaskGroup& task = tasks[at];
    if (at % neighbours == 0) open_from = groups.size();
    if (alone[at]) {
      groups.push_back(task);
      open_from = groups.size();
      continue;
    }
    const auto group = std::ranges::find(groups.begin() + static_cast<std::ptrdiff_t>(open_from), groups.end(),
                                         task.executor, &TaskGroup::executor);
    group == groups.end() ? groups.push_back(task) : merge_into(*group, task);
  }
  groups.shrink_to_fit();
  return groups;
}

TaskGroups with_fixes(TaskGroups tasks, std::span<const StageFix* const> fixes) {
  double work_left = 1;
  int64_t new_count = 0;
  double spread_ms = 0;
  std::unordered_set<int32_t> named;
  std::unordered_map<int32_t, double> shares;
  std::unordered_map<int32_t, int64_t> limits;
  for (const StageFix* fix : fixes) {
    // Two fixes of one stage mostly remove the same work, so they are not multiplied.
    work_left = std::min(work_left, std::max(fix->work_left, 0.0));
    new_count = std::max(new_count, fix->tasks);
    spread_ms += static_cast<double>(fix->added_ms);
    named.insert(fix->at_first_try.begin(), fix->at_first_try.end());
    for (const auto& [index, share] : fix->shortened) {
      named.insert(index);
      double& known = shares.try_emplace(index, 1).first->second;
      known = std::clamp(share, 0.0, known);
    }
    for (const auto& [index, ms] : fix->evened_out) {
      named.insert(index);
      limits.emplace(index, ms);
    }
  }
  if (work_left == 0 || tasks.empty()) return {};
  keep_one_attempt(tasks, named);

  for (TaskGroup& task : tasks) {
    if (const auto share = shares.find(task.index); share != shares.end()) {
      task.ms *= static_cast<float>(share->second);
      task.executor = TaskGroup::kSeveral;  // so that a faster executor does not shorten it again
    }
    if (const auto limit = limits.find(task.index); limit != limits.end()) {
      const float excess = std::max(task.ms - static_cast<float>(limit->second), 0.0F);
      task.ms -= excess;
      spread_ms += excess;
    }
  }
  const double each_ms = spread_ms / static_cast<double>(count_of(tasks));
  for (TaskGroup& task : tasks) {
    task.ms = static_cast<float>((task.ms + each_ms) * work_left);
    if (&task != &tasks.front()) task.pause_ms *= static_cast<float>(work_left);
  }
  return new_count == 0 ? tasks : repartitioned(tasks, std::min<int64_t>(new_count, INT32_MAX));
}

int64_t count_of(const TaskGroups& tasks) {
  return std::accumulate(tasks.begin(), tasks.end(), int64_t{0},
                         [](int64_t sum, const TaskGroup& group) { return sum + group.count; });
}

double work_ms(const TaskGroups& tasks) {
  return std::accumulate(tasks.begin(), tasks.end(), 0.0, [](double sum, const TaskGroup& group) {
    return sum + static_cast<double>(group.ms) * group.count;
  });
}

}  // namespace sparkwatch
