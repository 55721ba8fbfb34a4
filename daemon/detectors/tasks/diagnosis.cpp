#include "detectors/tasks/diagnosis.hpp"

#include <algorithm>
#include <limits>

#include "detectors/tasks/chance.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

bool explains_most(int64_t part_ms, int64_t overrun_ms) { return 2 * part_ms >= overrun_ms; }

}  // namespace

Diagnosis::Diagnosis(Inspection& inspection, StageRef ref, const Tasks& successes)
    : inspection_(inspection),
      ref_(ref),
      successes_(successes),
      expected_(inspection, successes),
      typical_(expected_.typical()),
      slowest_by_chance_(slowest_by_chance(successes, expected_)) {
  constexpr double kLeastSlowdown = 2;
  constexpr double kFalseAlarmRate = 0.005;
  std::unordered_set<int32_t> executors;
  for (const Task* task : successes) {
    executors.insert(task->executor);
    if (time_of(*task) <= 2 * expected_.ms(*task) + expected_.warm_up_ms(*task)) kept_up_.insert(task->executor);
  }
  const std::vector<HostSpeed> speeds = compare_hosts(inspection, successes, expected_);
  for (const HostSpeed& speed : speeds) {
    if (speed.tasks < 2 || speed.slowdown < kLeastSlowdown ||
        !is_significant(speed.surprise, std::ssize(speeds), kFalseAlarmRate))
      continue;
    // A host comes before its executors, and speaks for them.
    for (const int32_t executor : executors) {
      if (speed.machine.includes(inspection.run(), executor)) slow_hosts_.try_emplace(executor, speed);
    }
  }
}

const HostSpeed* Diagnosis::slow_host_of(int32_t executor) const {
  const auto found = slow_hosts_.find(executor);
  return found == slow_hosts_.end() ? nullptr : &found->second;
}

int64_t Diagnosis::host_excess_ms(const Task& task) const {
  const HostSpeed* host = slow_host_of(task.executor);
  return host == nullptr ? 0 : excess_ms(task, host->slowdown);
}

std::vector<SlowTask> Diagnosis::judge_hosts() const {
  std::vector<SlowTask> slow;
  int64_t worst_ms = 0;
  for (const Task* task : successes_) {
    // One that was quick there all the same would be no quicker elsewhere.
    const int64_t overrun = std::min(host_excess_ms(*task), time_of(*task) - expected_.ms(*task) / 2);
    if (overrun > 0) slow.push_back({.task = *task, .why = Slowness::executor, .overrun_ms = overrun});
    worst_ms = std::max(worst_ms, overrun);
  }
  if (worst_ms < inspection_.task_floor(kStragglerOverrun)) slow.clear();
  return slow;
}

// Keys follow a curve, so behind the hottest tasks stand others that the same fix would even out.
std::vector<std::pair<int32_t, int64_t>> Diagnosis::lesser_hot_tasks(
    const std::unordered_set<int32_t>& reported) const {
  constexpr double kLeastRatio = 1.25;
  constexpr size_t kMostTasks = 1000;
  Tasks hot;
  for (const Task* task : successes_) {
    if (expected_.work_ratio(*task) >= kLeastRatio && time_of(*task) > typical_.ms && !reported.contains(task->index))
      hot.push_back(task);
  }
  std::ranges::stable_sort(hot, std::greater(), &Task::run_ms);
  hot.resize(std::min(hot.size(), kMostTasks));
  std::vector<std::pair<int32_t, int64_t>> evened;
  for (const Task* task : hot) {
    const int64_t even_ms = scaled_ms(time_of(*task) - host_excess_ms(*task), 1 / expected_.work_ratio(*task));
    evened.emplace_back(task->index, task->duration_ms - time_of(*task) + std::max(even_ms, typical_.ms));
  }
  return evened;
}

std::optional<SlowTask> Diagnosis::judge_success(const Task& task) {
  Task on_usual_host = task;
  on_usual_host.run_ms -= static_cast<int32_t>(host_excess_ms(task));
  std::optional<SlowTask> slow = judge_on_usual_host(on_usual_host);
  if (slow) {
    slow->overrun_ms += task.run_ms - on_usual_host.run_ms;
    slow->task = task;
  }
  return slow;
}

std::optional<SlowTask> Diagnosis::judge_on_usual_host(const Task& task) {
  const int64_t overrun = time_of(task) - typical_.ms;
  const double least_ratio =
      std::min(ratio_needed(kSkewTimeRatio, overrun), ratio_needed(kStragglerTimeRatio, overrun));
  if (overrun < least_overrun(inspection_) || ratio(time_of(task), typical_.ms) < least_ratio) return std::nullopt;

  SlowTask skewed{.task = task, .why = Slowness::data, .overrun_ms = overrun};
  const double data_ratio = expected_.work_ratio(task);
  const bool has_more_data = data_ratio >= ratio_needed(kSkewDataRatio, overrun);
  // Sorting, spilling and collecting garbage make a large task slower than its size alone would.
  constexpr double kWorseThanLinear = 3;
  const int64_t due_to_data = scaled_ms(std::max<int64_t>(typical_.ms, 10), kWorseThanLinear * (data_ratio - 1));
  if ((has_more_data && explains_most(due_to_data, overrun)) || blame_join(skewed)) return as_skew(skewed);

  SlowTask straggler{.task = task, .overrun_ms = time_of(task) - expected_.ms(task)};
  if (explains_most(task.fetch_wait_ms - typical_.fetch_wait_ms, overrun)) {
    straggler.why = Slowness::fetch_wait;
  } else if (explains_most(task.gc_ms - typical_.gc_ms, overrun) && !(has_more_data && is_large(task))) {
    straggler.why = Slowness::gc;
  } else if (!has_more_data) {
    const int64_t warm_up = expected_.warm_up_ms(task);
    if (!as_straggler(straggler) || time_of(task) < 2 * (expected_.ms(task) + warm_up)) return std::nullopt;
    if (ratio(time_of(task), expected_.ms(task)) < slowest_by_chance_ &&
        !inspection_.reaches(straggler.overrun_ms, kLongOverrun))
      return std::nullopt;
    straggler.overrun_ms -= warm_up;
    straggler.executor_kept_up = kept_up_.contains(task.executor);
    return straggler.overrun_ms >= inspection_.task_floor(kStragglerOverrun) ? std::optional(straggler) : std::nullopt;
  } else {
    return as_skew(skewed);
  }
  return as_straggler(straggler);
}

std::optional<SlowTask> Diagnosis::judge_loser(const Task& task, const Task& twin) {
  if (judge_success(twin)) return std::nullopt;  // the partition is slow wherever it runs
  SlowTask slow{.task = task, .why = Slowness::retry, .overrun_ms = time_of(task), .twin = &twin};
  if (task.outcome == TaskOutcome::killed) {
    // The stage stopped waiting for it when the copy finished, however long it took to die.
    const int64_t waited =
        std::clamp<int64_t>(twin.finished_at() - task.launched_at, 0, std::numeric_limits<int32_t>::max());
    slow.task.run_ms = slow.task.duration_ms = static_cast<int32_t>(waited);
    slow.overrun_ms = waited - expected_.ms(twin);
    const HostSpeed* host = slow_host_of(task.executor);
    const bool is_its_usual_speed = host != nullptr && ratio(waited, expected_.ms(twin) + expected_.warm_up_ms(task)) <
                                                           host->slowdown * inspection_.limit(kStragglerTimeRatio);
    slow.why = is_its_usual_speed ? Slowness::executor : Slowness::transient;
  }
  return as_straggler(slow);
}

std::optional<SlowTask> Diagnosis::judge_unfinished(const Task& task) {
  SlowTask slow{.task = task, .why = Slowness::data, .overrun_ms = time_of(task) - typical_.ms};
  if (typical_.data_ratio(task) >= inspection_.limit(kSkewDataRatio) && is_large(task)) return as_skew(slow);
  slow.why = Slowness::unfinished;
  return as_straggler(slow);
}

double Diagnosis::ratio_needed(const Threshold& threshold, int64_t overrun_ms) const {
  return inspection_.reaches(overrun_ms, kLongOverrun) ? std::min(inspection_.limit(threshold), 2.0)
                                                       : inspection_.limit(threshold);
}

bool Diagnosis::is_large(const Task& task) const {
  return task.volume.bytes_in() >= inspection_.task_floor(kSkewBytes) ||
         task.volume.rows_in() >= inspection_.task_floor(kSkewRows);
}

std::optional<SlowTask> Diagnosis::as_skew(const SlowTask& slow) const {
  const int64_t least_ms = is_large(slow.task) || slow.why == Slowness::join_output
                               ? inspection_.task_floor(kSkewOverrun)
                               : inspection_.task_floor(kStragglerOverrun) + expected_.warm_up_ms(slow.task);
  const bool stands_out = ratio(time_of(slow.task), typical_.ms) >= ratio_needed(kSkewTimeRatio, slow.overrun_ms);
  return slow.overrun_ms >= least_ms && stands_out ? std::optional(slow) : std::nullopt;
}

std::optional<SlowTask> Diagnosis::as_straggler(const SlowTask& slow) const {
  const int64_t taken = time_of(slow.task) + (slow.why == Slowness::retry ? time_of(*slow.twin) : 0);
  const bool stands_out = ratio(taken, taken - slow.overrun_ms) >= ratio_needed(kStragglerTimeRatio, slow.overrun_ms);
  return slow.overrun_ms >= inspection_.task_floor(kStragglerOverrun) && stands_out ? std::optional(slow)
                                                                                    : std::nullopt;
}

// Looks for a join whose output in this task is out of all proportion to the task's input.
bool Diagnosis::blame_join(SlowTask& slow) {
  if (slow.task.metric_row == Task::kNotCounted) return false;
  if (!joins_) joins_ = find_joins();
  const double least_ratio = inspection_.limit(kSkewDataRatio) * std::max(typical_.data_ratio(slow.task), 1.0);
  for (const auto& [node, column, typical_rows] : *joins_) {
    const int64_t rows = column->at(slow.task.metric_row);
    if (rows < std::max(2 * slow.task.volume.rows_in(), inspection_.task_floor(kSkewRows))) continue;
    if (ratio(rows, typical_rows) < least_ratio) continue;
    // Joins come parents first, so this ends on the first one that multiplies.
    slow.why = Slowness::join_output;
    slow.join = node;
    slow.join_rows = rows;
    slow.typical_join_rows = typical_rows;
  }
  return slow.why == Slowness::join_output;
}

std::vector<Diagnosis::JoinOutput> Diagnosis::find_joins() {
  std::vector<JoinOutput> joins;
  const Plan& plan = inspection_.plan();
  for (const NodeIndex node : operators_of(plan, ref_.stage)) {
    const MetricColumn* column = column_of(plan[node], Meaning::rows, ref_.stage);
    // Without keys, a join's output is uneven only because its input is.
    if (plan[node].role != Role::join || column == nullptr || read_join(plan[node]).left_keys.empty()) continue;
    std::vector<int64_t> rows;
    for (const Task* task : successes_) {
      if (task->metric_row != Task::kNotCounted && column->at(task->metric_row) > 0)
        rows.push_back(column->at(task->metric_row));
    }
    if (!rows.empty()) rows.erase(std::ranges::max_element(rows));
    joins.push_back({node, column, rows.empty() ? typical_.rows : median(std::move(rows))});
  }
  return joins;
}

}  // namespace sparkwatch
