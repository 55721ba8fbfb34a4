#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "events/events.hpp"
#include "model/run.hpp"
#include "replay/core_ledger.hpp"
#include "replay/free_slots.hpp"

namespace sparkwatch {

// Keeps a run's executors, and the account of what their cores were doing. Any event can be missing.
class Cluster {
 public:
  explicit Cluster(Run& run) : run_(run) {}

  void add_profile(const events::ResourceProfile& profile);
  void add_executor(const events::ExecutorAdded& added);
  void remove_executor(const events::ExecutorRemoved& removed);
  void add_metrics(const events::ExecutorMetrics& metrics);
  // Into Run::executors. One that was never announced is added.
  int32_t executor_index(const std::string& id, const std::string& host);
  [[nodiscard]] int32_t cores() const;
  [[nodiscard]] int32_t task_cpus(int64_t profile) const;

  void open_query(Timestamp time) { ledger_.change_queries(time, 1); }
  void close_query(Timestamp time) { ledger_.change_queries(time, -1); }
  void start_stage(const Stage& stage, const StageAttempt& attempt);
  // Does nothing if it has ended already. Tasks that have no end yet give up their cores.
  void end_stage(const Stage& stage, const StageAttempt& attempt, Timestamp time);
  // These come before the task is recorded in its attempt, and complete the event's Task.
  void start_task(const Stage& stage, const StageAttempt& attempt, events::TaskStart& start);
  void end_task(const Stage& stage, const StageAttempt& attempt, events::TaskEnd& end);

  // Brings Run::account up to the latest event, but for what comes from the replay.
  void update_account();

 private:
  struct RunningStage {
    int32_t planned_cores = 0;
    int32_t unfinished_cores = 0;
  };

  void change_cores(int32_t executor, int32_t change, Timestamp time);
  void size_memory(Executor& executor, int64_t profile) const;
  RunningStage* running(const Stage& stage, const StageAttempt& attempt);

  Run& run_;
  std::unordered_map<std::string, int32_t> executor_indices_;
  std::map<int64_t, events::ResourceProfile> profiles_;
  std::map<std::pair<int32_t, int32_t>, RunningStage> running_stages_;  // by stage and attempt
  CoreLedger ledger_;
  FreeSlots free_slots_;
};

}  // namespace sparkwatch
