#include "pipeline/read_queue.hpp"

#include <algorithm>

namespace sparkwatch {
namespace {

// Each log that is part read holds its running queries in memory, so only a few are begun at a time: more of those
// that have just been written, since they may alert.
constexpr size_t kMostLongReads = 8;
constexpr size_t kMostLongReadsWithRecent = 24;

}  // namespace

std::optional<SteadyTime> ReadQueue::next_poll() const {
  return polls_.empty() ? std::nullopt : std::optional(polls_.begin()->first);
}

bool ReadQueue::has_work(Lane lane, SteadyTime now) const {
  if (lane == Lane::polls) return !polls_.empty() && polls_.begin()->first <= now;
  if (lane == Lane::new_logs) return !checks_.empty() || (!backlog_.empty() && long_reads_.size() < kMostLongReads);
  return !long_reads_.empty();
}

std::optional<ReadQueue::Ticket> ReadQueue::take(SteadyTime now) {
  // A lane cannot save up more than this while it has no work.
  constexpr auto kMostCredit = std::chrono::milliseconds(200);
  const auto minimum = std::ranges::max(spent_) - kMostCredit;
  for (auto& spent : spent_) spent = std::max(spent, minimum);

  std::optional<Lane> chosen;
  for (const Lane lane : {Lane::polls, Lane::new_logs, Lane::long_reads}) {
    const auto spent = [&](Lane each) { return spent_.at(static_cast<size_t>(each)); };
    if (has_work(lane, now) && (!chosen || spent(lane) < spent(*chosen))) chosen = lane;
  }
  if (!chosen) return std::nullopt;
  if (*chosen == Lane::polls) return Ticket{polls_.extract(polls_.begin()).mapped(), *chosen};
  if (*chosen == Lane::new_logs && checks_.empty()) return Ticket{backlog_.extract(backlog_.begin()).mapped(), *chosen};
  std::deque<WatchedLog*>& line = *chosen == Lane::new_logs ? checks_ : long_reads_;
  const bool has_begun = *chosen == Lane::long_reads;
  const Ticket ticket{line.front(), *chosen, has_begun, has_begun || long_reads_.size() < kMostLongReadsWithRecent};
  line.pop_front();
  return ticket;
}

}  // namespace sparkwatch
