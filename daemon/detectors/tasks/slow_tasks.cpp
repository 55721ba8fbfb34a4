#include "detectors/tasks/slow_tasks.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "detectors/tasks/diagnosis.hpp"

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

bool has_slow_attempt(const Inspection& inspection, const StageAttempt& attempt) {
  const int64_t least_ms = least_overrun(inspection);
  if (attempt.tasks.size() < 2 || wall_ms(attempt) < least_ms) return false;
  int64_t shortest = INT64_MAX;
  int64_t longest = attempt.open_tasks.empty() ? 0 : wall_ms(attempt);
  for (const Task& task : attempt.tasks) {
    if (task.succeeded()) shortest = std::min(shortest, time_of(task));
    longest = std::max(longest, time_of(task));
  }
  return longest - least_ms >= shortest;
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
  std::ranges::copy(diagnosis.judge_hosts(), std::back_inserter(slow));
  return slow;
}

// Skewed input is only spread out, whereas any other overrun goes away.
void propose_fix(const SlowGroup& group, StageFix& fix) {
  fix.evened_out = group.lesser_hot_tasks;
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
  const bool is_hosts = slow.why == Slowness::executor || slow.why == Slowness::recovered_executor;
  finding.add(is_hosts ? "excess_executor_ms" : "excess_other_ms", left);
}

// Where many tasks are slow for no visible reason they are doing other work, and only one that stands out from them too
// is a straggler.
void drop_common(std::vector<SlowTask>& tasks, const Typical& typical, double least_ratio) {
  if (tasks.size() < 2 || 4 * std::ssize(tasks) <= typical.peers + 1) return;
  const int64_t usual_ms = time_of(tasks[tasks.size() / 2].task);
  std::erase_if(tasks, [&](const SlowTask& slow) { return ratio(time_of(slow.task), usual_ms) < least_ratio; });
}

std::vector<HostSpeed> hosts_of(const std::vector<SlowTask>& tasks, const Diagnosis& diagnosis) {
  std::vector<HostSpeed> hosts;
  std::unordered_set<int32_t> seen;
  for (const SlowTask& slow : tasks) {
    const HostSpeed& host = *diagnosis.slow_host_of(slow.task.executor);
    if (seen.insert(host.machine.executor).second) hosts.push_back(host);
  }
  return hosts;
}

// A machine that went on to keep up for longer than it had been slow is no machine to drain.
void clear_recovered_hosts(Inspection& inspection, std::vector<SlowGroup>& groups) {
  struct Record {
    int64_t slow_ms = 0;
    int64_t recovered_ms = 0;
  };
  std::vector<std::pair<SlowGroup*, Record>> blamed;
  for (SlowGroup& group : groups) {
    if (!group.slow_hosts.empty()) blamed.emplace_back(&group, Record());
  }
  if (blamed.empty()) return;
  for (const StageRef& ref : inspection.stages()) {
    const std::vector<HostSpeed> speeds = compare_hosts(inspection, ref);
    const int64_t stage_ms = wall_ms(ref.attempt);
    for (auto& [group, record] : blamed) {
      double slowdown = 0;
      for (const HostSpeed& speed : speeds) {
        if (speed.machine.includes(inspection.run(), group->worst().task.executor))
          slowdown = std::max(slowdown, speed.slowdown);
      }
      if (slowdown >= inspection.limit(kHostRatio)) {
        record.slow_ms += stage_ms;
      } else if (slowdown > 0 && ref.attempt.latest_event_at - stage_ms >= group->ref.attempt.latest_event_at) {
        record.recovered_ms += stage_ms;
      }
    }
  }
  for (const auto& [group, record] : blamed) {
    if (record.recovered_ms <= record.slow_ms) continue;
    for (SlowTask& slow : group->tasks) slow.why = Slowness::recovered_executor;
  }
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
      // A slow machine comes on top of any other cause.
      if (task.why == Slowness::executor || indices.insert(task.task.index).second) by_reason[task.why].push_back(task);
    }
    for (auto& [why, tasks] : by_reason) {
      if (why == Slowness::unexplained || why == Slowness::unfinished)
        drop_common(tasks, diagnosis.typical(), inspection.limit(kStragglerTimeRatio));
      if (tasks.empty()) continue;
      SlowGroup& group = groups.emplace_back(SlowGroup{ref, branch, diagnosis.typical(), std::move(tasks)});
      if (why == Slowness::executor) group.slow_hosts = hosts_of(group.tasks, diagnosis);
      if (why == Slowness::data) group.lesser_hot_tasks = diagnosis.lesser_hot_tasks(indices);
    }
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
    clear_recovered_hosts(*this, *slow_groups_);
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
  propose_fix(group, finding.fix_stage(group.ref));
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
