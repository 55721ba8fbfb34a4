#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pipeline/clock.hpp"
#include "pipeline/log_analysis.hpp"
#include "pipeline/memory_budget.hpp"
#include "pipeline/remote_polling.hpp"
#include "pipeline/watch.hpp"

namespace sparkwatch {

// A finished log's signature also says whether it was given up for idle, since such a log may well grow again.
bool is_dormant(uint64_t finished);

// The result of one time slice of work on a watched log.
struct Slice {
  enum class Next : uint8_t {
    backlog,  // it is old, and has not been begun
    read_more,
    wait_for_memory,
    poll,
    commit,   // it is finished, once `commit_end` has been called
    nothing,  // it is finished, or gone
  };

  Next next = Next::nothing;
  std::optional<uint64_t> finished;
  int64_t read_bytes = 0;
  int64_t bytes_behind = 0;
  uint32_t files_checked = 0;   // one by one, which a remote listing does not need
  bool of_other_shard = false;  // goes with a new `finished`
  SteadyTime changed_at;
  std::string not_a_log;  // why, if it is not
};

// Follows one log from slice to slice: reads what is new, starts again when the log is replaced, and decides when it is
// over. It exists only while the log is being read.
class Follower {
 public:
  struct Context {
    const WatchOptions& watching;
    const AnalysisOptions& analysis;
    LogRegistry& registry;
    MemoryBudget& budget;
  };

  struct Request {
    LogLocation log;
    std::optional<uint64_t> finished;
    bool may_begin_old_log = false;
    bool may_begin_large_log = true;
    unsigned helpers = 0;
    SteadyTime scanned_at;  // its directory, with success
  };

  Follower(const Context& context, LogKey key)
      : context_(context), key_(std::move(key)), polling_(context.watching.remote_poll_interval) {}

  // Whatever it throws, the next slice carries on or starts again.
  Slice run_slice(const Request& request);
  // After a slice that asks for it, with that slice. It is the last call.
  void commit_end(const Slice& slice);

 private:
  std::optional<LogFiles> current_files(const Request& request, SteadyTime now);
  Slice follow(const Request& request, LogFiles files, SteadyTime now);
  Slice read(bool changed, unsigned helpers, SteadyTime now);
  bool is_idle(SteadyTime now);
  bool is_over(bool idle, SteadyTime now);
  void finish(Slice& slice, uint64_t signature, std::optional<int64_t> silent_ms = std::nullopt);
  void drop_reading();

  const Context& context_;
  LogKey key_;
  RemotePolling polling_;
  MemoryShare memory_{context_.budget};
  std::optional<Slice> dropped_for_memory_;  // the answer until there is room to start again
  bool trusts_listing_ = true;
  std::unique_ptr<FollowReceiver> receiver_;
  std::unique_ptr<LogAnalysis> analysis_;
  uint64_t signature_ = 0;
  bool caught_up_ = false;
  bool is_first_slice_ = false;
  bool was_given_up_ = false;
  bool is_written_directly_ = false;
  bool has_stale_time_ = false;  // until its last event says when it last grew
  SteadyTime changed_at_;
  std::optional<SteadyTime> held_up_since_;
  std::optional<SteadyTime> replaced_at_;
  SteadyTime open_run_told_at_;
  SteadyTime silence_reviewed_at_;
};

}  // namespace sparkwatch
