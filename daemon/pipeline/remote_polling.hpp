#pragma once

#include <chrono>
#include <memory>

#include "pipeline/clock.hpp"
#include "watcher/layout.hpp"

namespace sparkwatch {

// Decides when to ask for the status of a live remote log: the longer it has been quiet, the less often. Where the
// directory's listing shows the log's files, a listing replaces a request, and a change in it causes one at once.
class RemotePolling {
 public:
  explicit RemotePolling(std::chrono::milliseconds interval) : interval_(interval) {}

  struct Facts {
    const LogFiles& known;
    SteadyTime changed_at;
    SteadyTime scanned_at;  // the epoch if a listing cannot replace a request
  };
  [[nodiscard]] bool is_due(const LogLocation& log, const Facts& facts, SteadyTime now) const;

  void note_poll(const LogLocation& log, SteadyTime now) {
    listing_at_last_poll_ = log.listed_files;
    polled_at_ = now;
  }

 private:
  std::chrono::milliseconds interval_;
  SteadyTime polled_at_;
  std::shared_ptr<const LogFiles> listing_at_last_poll_;
};

}  // namespace sparkwatch
