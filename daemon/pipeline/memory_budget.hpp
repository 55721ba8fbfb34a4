#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "model/units.hpp"
#include "pipeline/clock.hpp"

namespace sparkwatch {

class MemoryShare;

// Bounds the long lines, and the plans made from them, that logs hold while they are being caught up with. One log at
// a time may go past the limit, so that a line of any length is read in the end. Short lines need no budget.
class MemoryBudget {
 public:
  explicit MemoryBudget(int64_t limit = 64 * kMiB) : limit_(limit) {}

 private:
  friend MemoryShare;

  const int64_t limit_;
  std::mutex mutex_;
  int64_t held_ = 0;                  // by all shares
  MemoryShare* unlimited_ = nullptr;  // the one whose bytes do not count
};

// One log's part of the budget. Any thread may use it.
class MemoryShare {
 public:
  explicit MemoryShare(MemoryBudget& budget) : budget_(budget) {}
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;
  ~MemoryShare() { shrink_to(0); }

  // Neither waits: a log that is refused tries again later.
  bool try_grow(int64_t bytes);
  bool try_become_unlimited();
  void shrink_to(int64_t bytes);

  // A log that has waited a second for its file system no longer keeps others from becoming unlimited.
  void set_waiting_for_source(bool waiting);

  bool may_become_unlimited = true;  // set only between reads

 private:
  bool become_unlimited();

  MemoryBudget& budget_;
  int64_t held_ = 0;
  std::optional<SteadyTime> waiting_since_;
};

}  // namespace sparkwatch
