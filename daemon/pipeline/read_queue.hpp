#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "pipeline/watched_log.hpp"

namespace sparkwatch {

// Which log gets the next time slice. Three lanes get equal time while each has work, so a poll, which costs little, is
// hardly ever kept waiting, and neither a huge log nor a flood of small ones holds up the rest.
class ReadQueue {
 public:
  enum class Lane : uint8_t { polls, new_logs, long_reads };

  struct Ticket {
    WatchedLog* log = nullptr;
    Lane lane = Lane::polls;
    bool may_begin_old_log = true;
    bool may_begin_large_log = true;
  };

  void poll_at(WatchedLog& log, SteadyTime time) { polls_.emplace(time, &log); }
  void check(WatchedLog& log, bool urgent) { urgent ? checks_.push_front(&log) : checks_.push_back(&log); }
  void backlog(WatchedLog& log, SteadyTime changed_at) { backlog_.emplace(changed_at, &log); }
  void read_more(WatchedLog& log) { long_reads_.push_back(&log); }

  std::optional<Ticket> take(SteadyTime now);
  void charge(Lane lane, SteadyTime::duration time) { spent_.at(static_cast<size_t>(lane)) += time; }

  [[nodiscard]] std::optional<SteadyTime> next_poll() const;
  [[nodiscard]] bool has_backlog() const { return !checks_.empty() || !backlog_.empty() || !long_reads_.empty(); }

 private:
  [[nodiscard]] bool has_work(Lane lane, SteadyTime now) const;

  std::multimap<SteadyTime, WatchedLog*> polls_;
  std::deque<WatchedLog*> checks_;
  std::multimap<SteadyTime, WatchedLog*, std::greater<>> backlog_;  // newest first
  std::deque<WatchedLog*> long_reads_;
  std::array<SteadyTime::duration, 3> spent_{};
};

}  // namespace sparkwatch
