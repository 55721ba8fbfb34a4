#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pipeline/follower.hpp"

namespace sparkwatch {

using SteadyTime = std::chrono::steady_clock::time_point;

// A log is `unseen` from when the store names it until a listing does.
enum class LogState : uint8_t { unseen, finished, waiting, live, unreadable };

// What the daemon holds for each log in a watched directory, so it is kept small.
struct WatchedLog {
  // Its directory's scanner alone writes these; `location` only under the scheduler's lock. The scheduler
  // drops `location.surveyed` when the log has no more use for it.
  const std::string* name = nullptr;
  size_t directory = 0;
  LogLocation location;  // without a source until a scan has found it
  uint64_t version = 0;
  Timestamp surveyed_modified_at = 0;
  SteadyTime listed_at;

  // Under the scheduler's lock.
  LogState state = LogState::unseen;
  bool scheduled = false;  // in a queue, or having its turn
  uint8_t failures = 0;
  std::optional<uint64_t> finished;
  int64_t bytes_behind = 0;

  // The thread that has the turn alone uses this.
  std::unique_ptr<Follower> follower;
};

}  // namespace sparkwatch
