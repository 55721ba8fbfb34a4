#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "pipeline/read_queue.hpp"

namespace sparkwatch {

// Gives watched logs time slices on a few threads, and keeps the figures of WatchStatus. A slice that hangs in a file
// system stops counting against those few, so that the other logs go on.
class Scheduler {
 public:
  Scheduler(const std::vector<std::string>& directories, Follower::Context context);

  // Runs `body` on a thread that `stop` waits for.
  void spawn(std::function<void()> body);
  // False once it is time to stop.
  bool pause(SteadyTime::duration time);
  bool stop(std::chrono::milliseconds timeout);

  // For the scanners.
  void relocate(WatchedLog& log, LogLocation location);
  enum class Urgency : uint8_t { now, later };
  void check(WatchedLog& log, Urgency urgency);
  // Checks again a finished log that was, or was not, given up for idle. Returns about how many files that
  // takes, or 0 if it is no such log.
  int64_t recheck(WatchedLog& log, bool dormant);
  // False while the log is in use.
  bool remove(WatchedLog& log);
  void note_scan(size_t directory, bool good, const std::set<std::string>& errors);

  [[nodiscard]] WatchStatus status() const;
  [[nodiscard]] const Follower::Context& context() const { return context_; }

 private:
  // What came of a time slice.
  struct Turn {
    WatchedLog* log = nullptr;
    LogLocation location;  // as it was at the start
    Slice slice;
    std::optional<std::string> failure;
  };

  void start_thread(std::function<void()> body);
  void work();
  void run_slice(std::unique_lock<std::mutex>& lock, const ReadQueue::Ticket& ticket);
  void commit_ends(std::unique_lock<std::mutex>& lock, std::vector<Turn> turns);
  void end_turn(const Turn& turn);
  void after_slice(WatchedLog& log, const Slice& slice);
  void after_failure(WatchedLog& log, const std::string& message);
  void enqueue(WatchedLog& log, Urgency urgency);
  void set_state(WatchedLog& log, LogState state, int64_t bytes_behind);
  int64_t& count_of(LogState state);
  [[nodiscard]] size_t running_slices(SteadyTime now) const;

  const Follower::Context context_;
  const size_t cores_;

  mutable std::mutex mutex_;
  std::condition_variable work_changed_;
  std::condition_variable stop_changed_;
  ReadQueue queue_;
  std::vector<Turn> ended_;  // logs that wait to be committed together
  SteadyTime ended_due_at_;
  WatchStatus status_;
  std::map<size_t, SteadyTime> scanned_at_;  // by directory; the epoch if no scan of it has succeeded
  std::multiset<SteadyTime> slice_starts_;
  std::vector<std::jthread> threads_;
  size_t running_threads_ = 0;
  size_t workers_ = 0;
  bool stopping_ = false;
};

}  // namespace sparkwatch
