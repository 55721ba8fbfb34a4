#include "detectors/tasks/diagnosis.hpp"

#include <algorithm>
#include <limits>

#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

int64_t scaled(int64_t value, double factor) {
  return static_cast<int64_t>(std::min(static_cast<double>(value) * factor, 0x1p50));
}

bool explains_most(int64_t part_ms, int64_t overrun_ms) { return 2 * part_ms >= overrun_ms; }

}  // namespace

std::optional<SlowTask> Diagnosis::judge_success(const Task& task) {
  const int64_t overrun = time_of(task) - typical_.ms;
  const double least_ratio =
      std::min(ratio_needed(kSkewTimeRatio, overrun), ratio_needed(kStragglerTimeRatio, overrun));
  if (overrun < least_overrun(inspection_) || ratio(time_of(task), typical_.ms) < least_ratio) return std::nullopt;

  SlowTask skewed{.task = task, .why = Slowness::data, .overrun_ms = overrun};
  const double data_ratio = typical_.data_ratio(task);
  const bool has_more_data = data_ratio >= ratio_needed(kSkewDataRatio, overrun);
  // Sorting, spilling and collecting garbage make a large task slower than its size alone would.
  constexpr double kWorseThanLinear = 3;
  const int64_t due_to_data = scaled(std::max<int64_t>(typical_.ms, 10), kWorseThanLinear * (data_ratio - 1));
  if ((has_more_data && explains_most(due_to_data, overrun)) || blame_join(skewed)) return as_skew(skewed);

  SlowTask straggler{.task = task, .overrun_ms = time_of(task) - expected_ms(task)};
  if (explains_most(task.fetch_wait_ms - typical_.fetch_wait_ms, overrun)) {
    straggler.why = Slowness::fetch_wait;
  } else if (explains_most(task.gc_ms - typical_.gc_ms, overrun) && !(has_more_data && is_large(task))) {
    straggler.why = Slowness::gc;
  } else if (blame_executor(straggler) || !has_more_data) {
    const int64_t warm_up = warm_up_ms(task);
    if (!as_straggler(straggler) || time_of(task) < 2 * (expected_ms(task) + warm_up)) return std::nullopt;
    straggler.overrun_ms -= warm_up;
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
    slow.overrun_ms = waited - expected_ms(twin);
    if (!blame_executor(slow)) slow.why = Slowness::transient;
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

int64_t Diagnosis::expected_ms(const Task& task) const {
  return scaled(typical_.ms, std::max(typical_.data_ratio(task), 1.0));
}

std::optional<SlowTask> Diagnosis::as_skew(const SlowTask& slow) {
  const int64_t floor = is_large(slow.task) || slow.why == Slowness::join_output
                            ? inspection_.task_floor(kSkewOverrun)
                            : inspection_.task_floor(kStragglerOverrun) + warm_up_ms(slow.task);
  const bool stands_out = ratio(time_of(slow.task), typical_.ms) >= ratio_needed(kSkewTimeRatio, slow.overrun_ms);
  return slow.overrun_ms >= floor && stands_out ? std::optional(slow) : std::nullopt;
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
    const MetricColumn* column = column_of(plan[node], metric_names::kRows, ref_.stage);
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

// An executor or a host is to blame only if it was slow on nearly all that it ran, and there were others.
bool Diagnosis::blame_executor(SlowTask& slow) {
  const std::vector<Executor>& executors = inspection_.run().executors;
  if (by_executor_.empty()) {
    for (const Task* task : successes_) {
      if (typical_.rows > 0 && task->volume.rows_in() == 0) continue;
      ++tasks_with_data_;
      for (Record* record : {&by_executor_[task->executor], &by_host_[executors[task->executor].host]}) {
        ++record->tasks;
        record->slow += time_of(*task) >= 2 * expected_ms(*task) ? 1 : 0;
      }
    }
  }
  const auto is_slow = [&](const Record& record) {
    return record.slow >= 2 && 4 * record.slow >= 3 * record.tasks && record.tasks < tasks_with_data_;
  };
  slow.whole_host = is_slow(by_host_[executors[slow.task.executor].host]);
  if (!slow.whole_host && !is_slow(by_executor_[slow.task.executor])) return false;
  slow.why = Slowness::executor;
  return true;
}

// A stage's first tasks on each executor load classes, compile code and start Python, so they are held against each
// other. On a new executor they also wait for the JVM itself, which varies more.
int64_t Diagnosis::warm_up_ms(const Task& task) {
  const auto is_first_wave = [&](const Task& each) {
    const auto first = first_finish_.find(each.executor);
    return first == first_finish_.end() || each.launched_at < first->second;
  };
  const auto is_on_new_executor = [&](const Task& each) {
    return each.launched_at - inspection_.run().executors[each.executor].first_task_at < kSecondMs;
  };
  const auto median_time = [&](const auto& belongs) -> std::optional<int64_t> {
    std::vector<int64_t> times;
    for (const Task* each : successes_) {
      if (belongs(*each)) times.push_back(time_of(*each));
    }
    if (times.size() < 2) return std::nullopt;
    times.erase(std::ranges::max_element(times));
    return median(std::move(times));
  };
  if (first_finish_.empty()) {
    for (const Task* each : successes_) {
      const Timestamp finish = each->launched_at + time_of(*each);
      Timestamp& first = first_finish_.try_emplace(each->executor, finish).first->second;
      first = std::min(first, finish);
    }
    first_wave_ms_ = median_time(is_first_wave).value_or(0);
    const auto allowed = static_cast<int64_t>(inspection_.limit(kStragglerWarmUp));
    const int64_t others = median_time([&](const Task& each) {
                             return is_first_wave(each) && is_on_new_executor(each);
                           }).value_or(allowed);
    new_executor_ms_ = std::max(others - typical_.ms, std::min(2 * others, allowed));
  }
  if (!is_first_wave(task)) return 0;
  return std::max(first_wave_ms_ - expected_ms(task), is_on_new_executor(task) ? new_executor_ms_ : 0);
}

}  // namespace sparkwatch
