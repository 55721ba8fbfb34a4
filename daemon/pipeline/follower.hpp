#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "pipeline/clock.hpp"
#include "pipeline/log_analysis.hpp"
#include "pipeline/lookout.hpp"
#include "pipeline/watch.hpp"

namespace sparkwatch {

// A finished log's signature also says whether it was given up for idle, since such a log may well grow again.
bool is_dormant(uint64_t finished);

// What one turn at a watched log came to.
struct Turn {
  enum class Next : uint8_t {
    wait_in_line,  // it was only looked at: it is old, and has not been begun
    read_on,
    poll,
    nothing,  // it is finished, or gone
  };

  Next next = Next::nothing;
  std::optional<uint64_t> finished;
  int64_t read_bytes = 0;
  int64_t bytes_behind = 0;
  Timestamp modified_at = 0;
};

// Follows one log from turn to turn: reads what is new, starts again when the log is replaced, and decides when it is
// over. It exists only while the log is being read.
class Follower {
 public:
  struct Context {
    const WatchOptions& watching;
    const AnalysisOptions& analysis;
    LogRegistry& registry;
  };

  struct Request {
    LogLocation log;
    std::optional<uint64_t> finished;
    bool may_begin_old_log = false;
    unsigned helpers = 0;
    Timestamp scanned_at = 0;  // its directory, with success
  };

  Follower(const Context& context, LogKey key)
      : context_(context), key_(std::move(key)), lookout_(context.watching.remote_poll_interval) {}

  // Whatever it throws, the next turn carries on or starts again.
  Turn take_turn(const Request& request);

 private:
  std::optional<LogFiles> look(const Request& request, Timestamp now);
  Turn follow(const Request& request, LogFiles files, Timestamp now);
  Turn read(const Request& request, bool changed, Timestamp now);
  void finish(Turn& turn, uint64_t signature);
  void drop_reading();

  const Context& context_;
  LogKey key_;
  Lookout lookout_;
  bool trusts_survey_ = true;
  std::unique_ptr<FollowReceiver> receiver_;
  std::unique_ptr<LogAnalysis> analysis_;
  uint64_t signature_ = 0;
  bool caught_up_ = false;
  bool has_stale_time_ = false;  // until its last event says when it last grew
  Timestamp changed_at_ = 0;     // on this machine's clock, like the rest
  Timestamp held_up_since_ = 0;
  Timestamp replaced_at_ = 0;
  Timestamp silence_reviewed_at_ = 0;
};

}  // namespace sparkwatch
