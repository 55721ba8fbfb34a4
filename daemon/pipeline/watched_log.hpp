#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pipeline/clock.hpp"
#include "pipeline/follower.hpp"

namespace sparkwatch {

// A log is `unseen` from when the store names it until a listing does, and while it is another shard's.
enum class LogState : uint8_t { unseen, finished, waiting, live, unreadable };

// What the daemon holds for each log in a watched directory, so it is kept small.
struct WatchedLog {
  // Only its directory's scanner writes these, and `location` only under the scheduler's lock. The scheduler drops
  // `location.listed_files` once it is used, so that field is also read only under the lock.
  const std::string* name = nullptr;
  size_t directory = 0;
  LogLocation location;  // without a source until a scan has found it
  uint64_t version = 0;
  Timestamp surveyed_modified_at = 0;
  SteadyTime listed_at;

  // Under the scheduler's lock.
  LogState state = LogState::unseen;
  bool scheduled = false;  // in a queue, or being read
  bool of_other_shard = false;
  bool warned_not_a_log = false;
  bool commit_has_failed = false;  // at its end
  uint8_t failures = 0;
  uint32_t files_checked = 0;  // last time
  std::optional<uint64_t> finished;
  int64_t bytes_behind = 0;

  // Only the thread that is reading the log uses this.
  std::unique_ptr<Follower> follower;
};

}  // namespace sparkwatch
