#include "replay/outline.hpp"

#include <algorithm>
#include <queue>

namespace sparkwatch {
namespace {

// The first change after `time`.
std::vector<CoreCount>::const_iterator change_after(const Run& run, Timestamp time) {
  return std::ranges::upper_bound(run.cores, time, {}, &CoreCount::from);
}

int64_t cores_before(const Run& run, std::vector<CoreCount>::const_iterator change) {
  return change == run.cores.begin() ? 0 : std::prev(change)->cores;
}

int64_t most_at_once(const TaskGroups& tasks) {
  std::priority_queue<float, std::vector<float>, std::greater<>> finishes;
  size_t most = 1;
  for (const TaskGroup& task : tasks) {
    while (!finishes.empty() && finishes.top() <= task.launched_ms) finishes.pop();
    finishes.push(task.launched_ms + task.ms);
    most = std::max(most, finishes.size());
  }
  return static_cast<int64_t>(most);
}

std::vector<StageOutline::Cores> cores_during(const Run& run, const StageOutline& stage) {
  constexpr int64_t kMostSteps = 32;
  const auto narrow = [](int64_t cores) { return static_cast<int32_t>(std::clamp<int64_t>(cores, 0, 1 << 24)); };
  const auto first = change_after(run, stage.ran.from);
  const int64_t changes = change_after(run, stage.ran.to) - first;
  const auto last_launch_ms = static_cast<int64_t>(stage.tasks.empty() ? 0 : stage.tasks.back().launched_ms);

  const int32_t at_first = narrow(cores_before(run, first));
  std::vector<StageOutline::Cores> steps{{0, at_first, at_first}};
  const int64_t stride = changes / kMostSteps + 1;
  for (int64_t at = 0; at < changes; at += stride) {
    const int64_t last = std::min(at + stride, changes) - 1;
    const int64_t from_ms = first[(at + last) / 2].from - stage.ran.from;
    const int32_t held = narrow(first[last].cores);
    steps.push_back({from_ms, held, from_ms > last_launch_ms ? std::max(held, steps.back().usable) : held});
  }
  // Logged times overlap a little. Tasks that needed far more cores than there were ran on executors whose events are
  // lost.
  constexpr double kMostOverlap = 1.25;
  const double core_ms = mean_cores(run, stage.ran) * static_cast<double>(stage.ran.ms());
  if (steps.back().usable > 0 && work_ms(stage.tasks) * stage.task_cpus <= kMostOverlap * core_ms) return steps;
  const int32_t used = narrow(most_at_once(stage.tasks) * stage.task_cpus);
  return {{0, stage.tasks.empty() ? 0 : used, used}};
}

}  // namespace

size_t groups_for_each_of(size_t stages) {
  constexpr size_t kMostInAStage = 4096;
  constexpr size_t kMostInAQuery = 32 * kMostInAStage;  // which is replayed a few dozen times
  return std::clamp(kMostInAQuery / std::max<size_t>(stages, 1), kGroupsOfEndedStage / 2, kMostInAStage);
}

StageOutline outline_of(const Run& run, int64_t query_key, const Stage& stage, const StageAttempt& attempt,
                        Timestamp now, size_t most_groups, const std::unordered_set<int32_t>& named_tasks) {
  const Timestamp end =
      std::max(attempt.status == Status::running ? now : attempt.latest_event_at, attempt.submitted_at);
  StageOutline outline{.id = stage.id,
                       .attempt = attempt.number,
                       .query_key = query_key,
                       .ran = {attempt.submitted_at, end},
                       .task_cpus = attempt.task_cpus,
                       .writes_shuffle = attempt.volume.shuffle_write_bytes > 0,
                       .rdd = stage.rdd,
                       .parent_ids = stage.parent_ids,
                       .parent_rdds = stage.parent_rdds,
                       .tasks = task_groups(attempt, end)};
  outline.cores = cores_during(run, outline);
  // Without tasks it waited for an executor to the last, and only more executors can shorten that.
  Timestamp last_finish = attempt.open_tasks.empty() ? attempt.submitted_at : end;
  for (const Task& task : attempt.tasks) last_finish = std::max(last_finish, task.finished_at() - task.overlap_ms);
  outline.closing_ms = std::max<int64_t>(end - last_finish, 0);
  outline.tasks = merged(std::move(outline.tasks), most_groups, named_tasks);
  return outline;
}

double mean_cores(const Run& run, Period period) {
  auto change = change_after(run, period.from);
  if (period.ms() <= 0) return static_cast<double>(cores_before(run, change));
  double core_ms = 0;
  for (Timestamp from = period.from; from < period.to; ++change) {
    const Timestamp to = change == run.cores.end() ? period.to : std::min(change->from, period.to);
    core_ms += static_cast<double>(cores_before(run, change)) * static_cast<double>(to - from);
    if (change == run.cores.end()) break;
    from = to;
  }
  return core_ms / static_cast<double>(period.ms());
}

}  // namespace sparkwatch
