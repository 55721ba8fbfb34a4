#include "detectors/tasks/silent_stage.hpp"

#include <algorithm>

#include "detectors/tasks/peers.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {

// Spark holds task events back until its buffers fill, so the tasks that look unfinished may have ended long ago, and
// even tasks leave long silences. The stage is overdue only once all of those could have run several times over.
void check_silence(Inspection& inspection, StageRef ref, const Silence& silence) {
  const StageAttempt& attempt = ref.attempt;
  const int64_t silent_ms = silence.now - attempt.latest_event_at;
  if (!inspection.reaches(silent_ms, kSilenceFloor) || attempt.open_tasks.empty()) return;
  const Tasks finished = successes_of(attempt);
  if (finished.empty() || !inspection.reaches(std::ssize(finished), kSilenceTasks)) return;

  const int64_t slots = slots_of(attempt, inspection.settings()[spark::kTaskCpus]);
  const int64_t unfinished = attempt.planned_tasks - std::ssize(finished);
  const int64_t hidden =
      silence.unflushed_bytes / std::max<int64_t>(attempt.task_event_bytes / std::ssize(attempt.tasks), 1);
  // With more left than that, other tasks would still be reporting: the driver is gone, or the stage has no cores.
  // With most still running, the finished ones may be only the empty or the easy ones.
  if (unfinished > hidden + std::max(slots, std::ssize(attempt.open_tasks)) ||
      unfinished - hidden > attempt.planned_tasks / 4)
    return;

  // Of the slower finished tasks, since it is the quick ones that finish first.
  std::vector<int64_t> durations;
  for (const Task* task : finished) durations.push_back(task->duration_ms);
  const auto slow_one = durations.begin() + std::ssize(durations) * 9 / 10;
  std::nth_element(durations.begin(), slow_one, durations.end());
  const int64_t needed_ms = (std::max<int64_t>(unfinished, 1) + slots - 1) / slots * *slow_one;
  if (ratio(silent_ms, needed_ms) < inspection.limit(kSilenceFactor)) return;
  const Typical typical = typical_of(finished);
  const bool reads_shuffle = !ref.stage.parent_ids.empty();
  if (reads_shuffle && typical.rows == 0 && typical.bytes == 0) return;  // only empty partitions have finished

  const std::vector<NodeIndex> operators = operators_of(inspection.plan(), ref.stage);
  const auto join =
      std::ranges::find(operators, Role::join, [&](NodeIndex node) { return inspection.plan()[node].role; });
  Candidate& finding = inspection.report(ref, join != operators.end() ? *join
                                              : operators.empty()     ? kNoNode
                                                                      : operators.back());
  finding.cause = "unknown";
  finding.provisional = true;
  finding.observed_at = silence.now;
  // A driver that has died looks just the same, so this never pages as critical.
  finding.impact = {.lost_ms = silent_ms - needed_ms, .delay_ms = silent_ms - needed_ms, .ceiling = Severity::warning};
  finding.summary = fmt::format(
      "Stage {}{} is still running and has been silent for {}, although its tasks take a median of {}", ref.stage.id,
      finding.node.empty() ? "" : " (" + finding.node + ")", format_duration(silent_ms), format_duration(typical.ms));
  finding.caption = fmt::format("silent for {}", format_duration(silent_ms));
  finding.notes.push_back(
      fmt::format("the log shows {} of {} finished, and Spark may be holding back the ends of others; a task is "
                  "straggling, or the driver has died",
                  std::ssize(finished), counted(attempt.planned_tasks, "task")));
  finding.advice.emplace_back(
      "open the stage in the live Spark UI and take a thread dump of the task that is still running; the cause follows "
      "here when the stage ends");
  finding.add("silent_ms", silent_ms);
  finding.add("median_ms", typical.ms);
  finding.add("tasks", attempt.planned_tasks);
  finding.add("tasks_seen_finished", finished.size());
}

}  // namespace sparkwatch
