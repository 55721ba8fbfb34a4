#include "reconstructor/stage_recorder.hpp"

#include <algorithm>

#include "model/statistics.hpp"

namespace sparkwatch {
namespace {

// The first success of each partition counts, which disposes of speculative twins and recomputed tasks.
bool claim_partition(Stage& stage, const events::TaskEnd& end) {
  constexpr int32_t kMostPartitions = 1 << 24;
  // Without a partition id, a retry's indices start again at 0. The best guess is that it fills what is missing.
  if (!end.has_partition && end.stage_attempt > 0) return stage.metrics.rows() < stage.partitions;
  if (end.task.partition >= kMostPartitions) return true;
  const auto partition = static_cast<size_t>(end.task.partition);
  if (partition >= stage.counted_partitions.size()) stage.counted_partitions.resize(partition + 1);
  if (stage.counted_partitions[partition]) return false;
  stage.counted_partitions[partition] = true;
  return true;
}

void note_task_event(StageAttempt& attempt, const events::TaskStart& event) {
  if (attempt.submitted_at == 0) attempt.submitted_at = event.task.launched_at;
  if (attempt.status == Status::running) {
    attempt.latest_event_at = std::max(attempt.latest_event_at, event.task.finished_at());
  }
  attempt.task_event_bytes += static_cast<int64_t>(event.line_size);
}

// Room grows towards the planned number and stops there, without trusting a number that no tasks bear out.
Task& add_task(StageAttempt& attempt, const Task& task) {
  constexpr size_t kGrowth = 4;
  std::vector<Task>& tasks = attempt.tasks;
  if (tasks.size() == tasks.capacity() && std::ssize(tasks) < attempt.planned_tasks) {
    tasks.reserve(std::min<size_t>(attempt.planned_tasks, kGrowth * (tasks.size() + kGrowth)));
  }
  return tasks.emplace_back(task);
}

}  // namespace

StageAttempt& attempt_of(Stage& stage, int32_t number) {
  const auto found = std::find_if(stage.attempts.rbegin(), stage.attempts.rend(),
                                  [&](const StageAttempt& attempt) { return attempt.number == number; });
  if (found != stage.attempts.rend()) return *found;
  return stage.attempts.emplace_back(StageAttempt{.number = number, .planned_tasks = stage.partitions});
}

void record_submission(Stage& stage, const events::StageInfo& info) {
  stage.partitions = std::max(stage.partitions, info.tasks);
  if (info.lineage) {
    stage.call_site = info.call_site;
    stage.parent_ids = info.parent_ids;
    stage.lineage = *info.lineage;
    stage.rdd = info.rdd;
  }
  StageAttempt& attempt = attempt_of(stage, info.attempt);
  attempt.planned_tasks = info.tasks;
  if (info.submitted_at > 0) attempt.submitted_at = info.submitted_at;
  attempt.latest_event_at = std::max(attempt.latest_event_at, attempt.submitted_at);
}

void record_completion(Stage& stage, const events::StageInfo& info) {
  record_submission(stage, info);
  StageAttempt& attempt = attempt_of(stage, info.attempt);
  attempt.status = info.error ? Status::failed : Status::completed;
  attempt.cancelled |= info.error && info.error->cancelled;
  if (info.completed_at > 0) attempt.latest_event_at = info.completed_at;
}

void record_task_start(Stage& stage, const events::TaskStart& start) {
  StageAttempt& attempt = attempt_of(stage, start.stage_attempt);
  note_task_event(attempt, start);
  attempt.open_tasks[start.task_id] = {start.task.launched_at, start.task.index, start.task.executor,
                                       start.task.slot_free_ms};
}

void record_task_end(Stage& stage, const events::TaskEnd& end, bool counts_for_sql) {
  StageAttempt& attempt = attempt_of(stage, end.stage_attempt);
  note_task_event(attempt, end);
  attempt.open_tasks.erase(end.task_id);
  attempt.volume += end.task.volume;
  Task& task = add_task(attempt, end.task);
  if (task.outcome == TaskOutcome::failed) {
    add_failures(attempt.failures,
                 {end.resubmitted ? Failure{FailureKind::output_lost} : end.failure, 1, task.duration_ms});
    if (end.resubmitted) task.duration_ms = 0;  // its time is on record already, under its success
  }
  if (task.succeeded() && counts_for_sql && claim_partition(stage, end)) {
    task.metric_row = stage.metrics.add_row(end.updates);
    stage.most_rows_from_one_operator = saturating_add(stage.most_rows_from_one_operator, end.most_rows);
  }
}

void forget_sql_metrics(Stage& stage) {
  stage.metrics = {};
  stage.counted_partitions.clear();
  stage.most_rows_from_one_operator = 0;
  for (StageAttempt& attempt : stage.attempts) {
    for (Task& task : attempt.tasks) task.metric_row = Task::kNotCounted;
  }
}

}  // namespace sparkwatch
