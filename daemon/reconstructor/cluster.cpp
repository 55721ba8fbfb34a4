#include "reconstructor/cluster.hpp"

#include <algorithm>
#include <limits>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

template <typename Narrow>
Narrow clamped(int64_t value) {
  return static_cast<Narrow>(std::clamp<int64_t>(value, 0, std::numeric_limits<Narrow>::max()));
}

int64_t amount_in(const Run& run, std::string_view key, int64_t bare_unit) {
  const auto found = run.properties.find(key);
  return found == run.properties.end()
             ? 0
             : std::clamp<int64_t>(parse_size(found->second, bare_unit).value_or(0), 0, int64_t{1} << 44);
}

// Spark 4.1 multiplies a task's run time by its cpus. Any other release that does so gives itself away.
void undo_multiplied_run_time(const Run& run, Task& task, int32_t cpus) {
  if (cpus == 1) return;
  const bool is_known_to = run.spark_at_least(4, 1) && !run.spark_at_least(4, 2);
  if (is_known_to || task.run_ms > task.duration_ms) task.run_ms /= cpus;
}

}  // namespace

void Cluster::add_profile(const events::ResourceProfile& profile) {
  constexpr size_t kMostProfiles = 10'000;
  if (profiles_.size() == kMostProfiles) profiles_.erase(std::next(profiles_.begin()));
  profiles_[profile.id] = profile;
}

int32_t Cluster::executor_index(const std::string& id, const std::string& host) {
  const auto [entry, is_new] = executor_indices_.try_emplace(id, static_cast<int32_t>(run_.executors.size()));
  if (is_new) run_.executors.push_back({.id = id, .host = host});
  return entry->second;
}

int32_t Cluster::cores() const { return run_.cores.empty() ? 0 : clamped<int32_t>(run_.cores.back().cores); }

int32_t Cluster::task_cpus(int64_t profile) const {
  const auto found = profiles_.find(profile);
  if (found != profiles_.end() && found->second.task_cpus > 0) return found->second.task_cpus;
  return static_cast<int32_t>(std::clamp<int64_t>(amount_in(run_, "spark.task.cpus", 1), 1, 1 << 14));
}

void Cluster::size_memory(Executor& executor, int64_t profile) const {
  events::ResourceProfile asked{.heap_bytes = amount_in(run_, "spark.executor.memory", kMiB),
                                .overhead_bytes = amount_in(run_, "spark.executor.memoryOverhead", kMiB),
                                .other_bytes = amount_in(run_, "spark.memory.offHeap.size", 1)};
  if (const auto found = profiles_.find(profile); found != profiles_.end() && found->second.heap_bytes > 0) {
    asked = found->second;
  }
  if (executor.id == "driver") asked = {.heap_bytes = amount_in(run_, "spark.driver.memory", kMiB)};
  if (asked.heap_bytes == 0) return;
  if (asked.overhead_bytes == 0) asked.overhead_bytes = std::max(asked.heap_bytes / 10, 384 * kMiB);
  executor.heap_bytes = asked.heap_bytes;
  executor.memory_bytes = asked.heap_bytes + asked.overhead_bytes + asked.other_bytes;
}

void Cluster::change_cores(int32_t executor, int32_t change, Timestamp time) {
  if (change == 0) return;
  ledger_.change_executor(time, executor, change);
  if (change > 0) {
    free_slots_.give(change, time);
  } else {
    free_slots_.withdraw(-change, time);
  }
  const CoreCount last = run_.cores.empty() ? CoreCount{} : run_.cores.back();
  run_.cores.push_back({std::max(time, last.from), last.cores + change});
  run_.account.peak_cores = std::max(run_.account.peak_cores, run_.cores.back().cores);
}

void Cluster::add_executor(const events::ExecutorAdded& added) {
  const int32_t index = executor_index(added.id, added.host);
  Executor& executor = run_.executors[index];
  if (executor.removed_at) return;
  if (executor.added_at == 0) executor.added_at = std::max(added.time, run_.started_at);
  change_cores(index, added.cores - executor.cores, executor.added_at);
  executor.cores = added.cores;
  size_memory(executor, added.profile);
}

void Cluster::remove_executor(const events::ExecutorRemoved& removed) {
  const int32_t index = executor_index(removed.id, "");
  Executor& executor = run_.executors[index];
  if (executor.removed_at) return;
  executor.removed_at = std::max(removed.time, executor.added_at);
  change_cores(index, -executor.cores, *executor.removed_at);
  if (removed.loss) run_.lost_executors.push_back({removed.time, *removed.loss, index});
}

void Cluster::add_metrics(const events::ExecutorMetrics& metrics) {
  const auto found = executor_indices_.find(metrics.executor);
  if (found != executor_indices_.end()) run_.executors[found->second].peak.include(metrics.peak);
}

Cluster::RunningStage* Cluster::running(const Stage& stage, const StageAttempt& attempt) {
  const auto found = running_stages_.find({stage.id, attempt.number});
  return found == running_stages_.end() ? nullptr : &found->second;
}

void Cluster::start_stage(const Stage& stage, const StageAttempt& attempt) {
  if (attempt.status != Status::running || running(stage, attempt) != nullptr) return;
  const auto cores =
      static_cast<int32_t>(std::min<int64_t>(int64_t{attempt.planned_tasks} * attempt.task_cpus, 1 << 26));
  running_stages_[{stage.id, attempt.number}] = {cores, cores};
  const Timestamp time = attempt.submitted_at > 0 ? attempt.submitted_at : run_.latest_event_at;
  ledger_.change_planned(time, cores);
  ledger_.change_unfinished(time, cores);
}

void Cluster::end_stage(const Stage& stage, const StageAttempt& attempt, Timestamp time) {
  const auto ended = running_stages_.extract({stage.id, attempt.number});
  if (ended.empty()) return;
  ledger_.change_planned(time, -ended.mapped().planned_cores);
  ledger_.change_unfinished(time, -ended.mapped().unfinished_cores);
  for (const auto& [id, open] : attempt.open_tasks) {
    ledger_.change_running(std::max(time, open.launched_at), open.executor, -attempt.task_cpus);
    free_slots_.give(attempt.task_cpus, time);
  }
}

void Cluster::start_task(const Stage& stage, const StageAttempt& attempt, events::TaskStart& start) {
  if (running(stage, attempt) == nullptr) start_stage(stage, attempt);
  if (attempt.status != Status::running || attempt.open_tasks.contains(start.task_id)) return;
  Task& task = start.task;
  ledger_.change_running(task.launched_at, task.executor, attempt.task_cpus);
  task.slot_free_ms = clamped<int32_t>(free_slots_.take(attempt.task_cpus, task.launched_at));
}

void Cluster::end_task(const Stage& stage, const StageAttempt& attempt, events::TaskEnd& end) {
  Task& task = end.task;
  const int32_t cpus = attempt.task_cpus;
  undo_multiplied_run_time(run_, task, cpus);
  run_.executors[task.executor].peak.include(end.peak);
  RunningStage* const progress = running(stage, attempt);
  if (end.resubmitted) return;  // its time is on record already, under its success
  ledger_.add_task(task, cpus);

  const auto open = attempt.open_tasks.find(end.task_id);
  if (open == attempt.open_tasks.end()) {
    ledger_.expect_late_changes();
    ledger_.change_running(task.launched_at, task.executor, cpus);
  } else if (progress == nullptr) {  // it outlived its stage, whose end took its cores
    const Timestamp released_at = std::max(attempt.latest_event_at, task.launched_at);
    ledger_.change_running(std::min(released_at, task.finished_at()), task.executor, cpus);
  } else {
    task.slot_free_ms = open->second.slot_free_ms;
    const int64_t overlap = free_slots_.give(cpus, task.finished_at());
    task.overlap_ms = clamped<uint16_t>(std::min<int64_t>(overlap, task.duration_ms - task.run_ms));
  }
  ledger_.change_running(task.finished_at(), task.executor, -cpus);
  if (progress != nullptr && task.succeeded() && progress->unfinished_cores >= cpus) {
    progress->unfinished_cores -= cpus;
    ledger_.change_unfinished(task.finished_at(), -cpus);
  }
}

void Cluster::update_account() {
  Account& account = run_.account;
  ledger_.fill(account, run_.charts.cores, run_.latest_event_at);
  account.allocated_gib_seconds = 0;
  account.memory_peak = {};
  for (const Executor& executor : run_.executors) {
    account.memory_peak.include(executor.peak);
    account.executor_heap_bytes = std::max(account.executor_heap_bytes, executor.heap_bytes);
    const int64_t held_ms = std::min(executor.removed_at.value_or(INT64_MAX), run_.latest_event_at) - executor.added_at;
    account.allocated_gib_seconds += static_cast<double>(executor.memory_bytes) / kGiB *
                                     static_cast<double>(std::max<int64_t>(held_ms, 0)) / kSecondMs;
  }
}

}  // namespace sparkwatch
