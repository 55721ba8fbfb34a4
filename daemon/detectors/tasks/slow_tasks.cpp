#include "detectors/tasks/slow_tasks.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "detectors/tasks/diagnosis.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

// Up to the stage's completion, as a killed attempt. Its own end can come long after, or never.
Task as_killed(const OpenTask& open, const StageAttempt& attempt) {
  const auto elapsed =
      static_cast<int32_t>(std::clamp<int64_t>(attempt.latest_event_at - open.launched_at, 0, INT32_MAX));
  return {.launched_at = open.launched_at,
          .duration_ms = elapsed,
          .index = open.index,
          .executor = open.executor,
          .outcome = TaskOutcome::killed};
}

std::vector<Task> unsuccessful_attempts(const StageAttempt& attempt) {
  std::vector<Task> attempts;
  std::ranges::copy_if(attempt.tasks, std::back_inserter(attempts), std::not_fn(&Task::succeeded));
  for (const auto& [id, open] : attempt.open_tasks) attempts.push_back(as_killed(open, attempt));
  std::ranges::stable_sort(attempts, {}, [](const Task& task) { return std::pair(task.launched_at, task.index); });
  return attempts;
}

// Each task of a Union runs one of its inputs, and can be compared only with others that ran the same.
std::map<NodeIndex, Tasks> split_by_branch(const Plan& plan, StageRef ref) {
  const std::vector<NodeIndex> by_row = union_inputs_by_task(plan, ref.stage);
  std::map<NodeIndex, Tasks> branches;
  for (const Task* task : successes_of(ref.attempt))
    branches[task->metric_row == Task::kNotCounted ? kNoNode : by_row[task->metric_row]].push_back(task);
  return branches;
}

bool has_slow_attempt(const Inspection& inspection, const StageAttempt& attempt) {
  const int64_t floor = least_overrun(inspection);
  if (attempt.tasks.size() < 2 || wall_ms(attempt) < floor) return false;
  int64_t shortest = INT64_MAX;
  int64_t longest = attempt.open_tasks.empty() ? 0 : wall_ms(attempt);
  for (const Task& task : attempt.tasks) {
    if (task.succeeded()) shortest = std::min(shortest, time_of(task));
    longest = std::max(longest, time_of(task));
  }
  return longest - floor >= shortest;
}

std::vector<SlowTask> judge_all(Diagnosis& diagnosis, const Tasks& successes, const std::vector<Task>& others,
                                bool judge_unfinished) {
  std::unordered_map<int32_t, const Task*> winners;
  for (const Task* task : others.empty() ? Tasks() : successes) winners.emplace(task->index, task);
  std::vector<SlowTask> slow;
  std::unordered_map<int32_t, const Task*> beaten_copies;
  for (const Task& task : others) {
    const auto winner = winners.find(task.index);
    std::optional<SlowTask> verdict;
    if (winner == winners.end()) {
      if (judge_unfinished) verdict = diagnosis.judge_unfinished(task);
    } else if (task.launched_at > winner->second->launched_at) {
      beaten_copies.emplace(task.index, &task);
    } else if (task.outcome == TaskOutcome::failed || winner->second->speculative) {
      verdict = diagnosis.judge_loser(task, *winner->second);
    }
    if (verdict) slow.push_back(*verdict);
  }
  for (const Task* task : successes) {
    if (std::optional<SlowTask> verdict = diagnosis.judge_success(*task)) {
      const auto copy = beaten_copies.find(task->index);
      if (copy != beaten_copies.end()) verdict->copy_ms = task->finished_at() - copy->second->launched_at;
      slow.push_back(*verdict);
    }
  }
  return slow;
}

// Skewed input is only spread out, whereas any other overrun goes away.
void put_right(const SlowGroup& group, StageFix& fix) {
  for (const SlowTask& slow : group.tasks) {
    const Task& task = slow.task;
    if (slow.twin != nullptr) {
      fix.at_first_try.push_back(task.index);
    } else if (slow.why == Slowness::data) {
      fix.evened_out.emplace_back(task.index, task.duration_ms - slow.overrun_ms);
    } else {
      fix.shortened.emplace_back(task.index, 1 - ratio(slow.overrun_ms, task.duration_ms));
    }
  }
}

// The time over the median: first what was measured, then what more data would take at the median's pace.
void add_split(Candidate& finding, const SlowTask& slow, const Typical& typical) {
  int64_t left = time_of(slow.task) - typical.ms;
  const auto take = [&](const char* name, double ms) {
    const auto part = static_cast<int64_t>(std::clamp(ms, 0.0, static_cast<double>(std::max<int64_t>(left, 0))));
    finding.add(name, part);
    left -= part;
  };
  const auto for_growth = [&](double factor) { return static_cast<double>(typical.ms) * (factor - 1); };
  take("excess_gc_ms", static_cast<double>(slow.task.gc_ms - typical.gc_ms));
  take("excess_fetch_wait_ms", static_cast<double>(slow.task.fetch_wait_ms - typical.fetch_wait_ms));
  take("excess_input_ms", for_growth(typical.data_ratio(slow.task)));
  take("excess_join_output_ms", for_growth(ratio(slow.join_rows, slow.typical_join_rows)));
  finding.add(slow.why == Slowness::executor ? "excess_executor_ms" : "excess_other_ms", left);
}

std::vector<SlowGroup> find_slow_tasks(Inspection& inspection, StageRef ref) {
  if (!has_slow_attempt(inspection, ref.attempt)) return {};
  const std::vector<Task> others = unsuccessful_attempts(ref.attempt);
  const std::map<NodeIndex, Tasks> branches = split_by_branch(inspection.plan(), ref);
  // An attempt that is given up for a retry, or that AQE no longer needs, harms nobody. An unfinished task has no
  // metrics to say which branch it ran, and the finished ones are a fair median only if they are most of the stage.
  const bool failures_count = inspection.query().status == Status::failed &&
                              &ref.attempt == &ref.stage.attempts.back() && ref.attempt.status == Status::failed &&
                              branches.size() == 1 &&
                              2 * std::ssize(branches.begin()->second) >= ref.attempt.planned_tasks;
  std::vector<SlowGroup> groups;
  for (const auto& [branch, successes] : branches) {
    Diagnosis diagnosis(inspection, ref, successes);
    std::vector<SlowTask> slow = judge_all(diagnosis, successes, others, failures_count);
    std::ranges::stable_sort(slow, std::greater(), &SlowTask::overrun_ms);
    std::map<Slowness, std::vector<SlowTask>> by_reason;
    std::unordered_set<int32_t> indices;
    for (const SlowTask& task : slow) {
      if (indices.insert(task.task.index).second) by_reason[task.why].push_back(task);
    }
    for (auto& [why, tasks] : by_reason) groups.push_back({ref, branch, diagnosis.typical(), std::move(tasks)});
  }
  return groups;
}

}  // namespace

int64_t least_overrun(const Inspection& inspection) {
  return std::min(inspection.task_floor(kSkewOverrun), inspection.task_floor(kStragglerOverrun));
}

const std::vector<SlowGroup>& Inspection::slow_groups() {
  if (!slow_groups_) {
    slow_groups_ = std::make_shared<std::vector<SlowGroup>>();
    for (const StageRef& ref : stages_)
      std::ranges::move(find_slow_tasks(*this, ref), std::back_inserter(*slow_groups_));
  }
  return *slow_groups_;
}

Candidate& report_slow_tasks(Inspection& inspection, const SlowGroup& group, NodeIndex node) {
  const Task& task = group.worst().task;
  const Typical& typical = group.typical;
  const Executor& executor = inspection.run().executors[task.executor];
  Candidate& finding = inspection.report(group.ref, node);
  const int64_t slots = slots_of(group.ref.attempt, inspection.settings()[spark::kTaskCpus]);
  finding.impact.delay_ms = group.worst().overrun_ms;
  put_right(group, finding.fix_stage(group.ref));
  if (!task.succeeded() && group.worst().twin == nullptr) {
    const auto is_oom = [](const FailureGroup& failures) {
      return failures.failure.kind == FailureKind::out_of_memory;
    };
    finding.impact.failed_query = !group.ref.attempt.cancelled && task.outcome == TaskOutcome::failed &&
                                  std::ranges::any_of(group.ref.attempt.failures, is_oom);
  }
  finding.caption =
      fmt::format("slowest task {}, median {}", format_duration(time_of(task)), format_duration(typical.ms));
  finding.add("tasks", group.ref.attempt.planned_tasks);
  finding.add("slow_tasks", group.tasks.size());
  finding.add("task_slots", slots);
  finding.add("partition", group.worst().twin != nullptr ? group.worst().twin->partition : task.partition);
  finding.add("executor", executor.id);
  finding.add("host", executor.host);
  finding.add("task_ms", time_of(task));
  finding.add("median_ms", typical.ms);
  // A killed attempt's figures may not be in the log yet, and the finding must not depend on when they come.
  if (task.outcome != TaskOutcome::killed) {
    finding.add("task_bytes", task.volume.bytes_in());
    finding.add("task_rows", task.volume.rows_in());
    finding.add("task_cpu_ms", task.cpu_ms);
    finding.add("task_gc_ms", task.gc_ms);
    finding.add("task_fetch_wait_ms", task.fetch_wait_ms);
    finding.add("task_disk_spill_bytes", task.volume.disk_spill_bytes);
    if (task.succeeded()) add_split(finding, group.worst(), typical);
  }
  finding.add("median_bytes", typical.bytes);
  finding.add("median_rows", typical.rows);
  if (const int64_t copy_ms = group.worst().copy_ms; copy_ms >= 2 * typical.ms && copy_ms >= kSecondMs) {
    finding.notes.push_back(
        fmt::format("a speculative copy had not finished after {} either, which points to the "
                    "partition or a shared bottleneck and not to the host",
                    format_duration(copy_ms)));
  }
  allow_for_missing_events(finding, completeness(group.ref.attempt));
  return finding;
}

}  // namespace sparkwatch
