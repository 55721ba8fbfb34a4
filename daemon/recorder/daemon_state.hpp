#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "config/daemon_settings.hpp"
#include "exporters/metrics/job_metrics.hpp"
#include "pipeline/watch.hpp"
#include "store/database.hpp"
#include "store/run_index.hpp"

namespace sparkwatch {

// What the daemon knows, on disk and in memory, and the settings that it works by. Any thread may call it.
class DaemonState {
 public:
  // Throws StateError.
  DaemonState(const std::string& database_path, std::shared_ptr<const DaemonSettings> settings);
  ~DaemonState();

  void configure(std::shared_ptr<const DaemonSettings> settings);
  [[nodiscard]] std::shared_ptr<const DaemonSettings> settings() const;

  // One transaction, which also stores what `work` has done to the alerts. Throws StateError. Alerts are then still
  // sent, and stored by a later one: a full disk is no reason to keep quiet, and the policy ignores a repeat.
  // Called from another one's `work`, it is a part of that. `committed` runs once the whole has been committed.
  void transact(const std::function<void(Database&)>& work, std::function<void()> committed = {});

  // Sees one committed state. It waits for no commit and no other read, and works on a full disk. Throws StateError.
  void read(const std::function<void(Database&)>& work);

  void note_polls(const WatchStatus& status);
  // Applies retention and expiry for a short while. Returns whether there is more to do.
  bool tidy();
  // Removes one batch if `tidy` has left any. Readers call it, or a backlog would fill the state faster than it
  // empties.
  void continue_trimming();

  // The time, or after a step of the clock the earlier of the two that it may be, so that no news passes for history.
  [[nodiscard]] Timestamp earliest_now() const;

  AlertDispatcher& alerts() { return *alerts_; }
  JobMetrics& metrics() { return metrics_; }
  [[nodiscard]] bool healthy() const { return !failing_ && !damaged_; }
  [[nodiscard]] int64_t errors() const { return errors_; }

 private:
  void commit(const std::function<void(Database&)>& work);
  void note_failure(const StateError& error);
  // For work that nothing waits on: the error is logged and counted, and goes no further.
  bool try_transact(const std::function<void(Database&)>& work);

  const std::string database_path_;
  mutable std::mutex settings_mutex_;
  std::shared_ptr<const DaemonSettings> settings_;
  std::recursive_mutex database_mutex_;                         // a scrape never takes it
  std::vector<std::function<void()>>* after_commit_ = nullptr;  // set while a transaction is open
  Database database_;
  std::unique_ptr<RunIndex> run_index_;
  std::mutex idle_readers_mutex_;
  std::list<Database> idle_readers_;  // closed first, so that `database_` can fold the write-ahead log in
  AlertRows unsaved_alerts_;
  std::atomic<bool> more_to_trim_ = false;
  std::atomic<bool> warned_of_early_pages_ = false;
  std::atomic<bool> warned_of_early_history_ = false;
  std::atomic<bool> failing_ = false;
  std::atomic<bool> damaged_ = false;  // for good, since writes to other pages can still succeed
  std::atomic<int64_t> errors_ = 0;
  JobMetrics metrics_;
  std::unique_ptr<AlertDispatcher> alerts_;
};

}  // namespace sparkwatch
