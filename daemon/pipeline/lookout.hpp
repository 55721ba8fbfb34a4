#pragma once

#include <chrono>
#include <memory>

#include "model/task.hpp"
#include "watcher/layout.hpp"

namespace sparkwatch {

// Decides when a live remote log is worth a request. The longer it has been quiet, the less often. Where scans survey
// the log's files, a scan stands in for a look, and one that saw a change calls for a look at once.
class Lookout {
 public:
  explicit Lookout(std::chrono::milliseconds interval) : interval_ms_(interval.count()) {}

  struct Facts {
    const LogFiles& known;
    Timestamp changed_at = 0;
    Timestamp scanned_at = 0;  // 0 if no scan may stand in
  };
  [[nodiscard]] bool is_due(const LogLocation& log, const Facts& facts, Timestamp now) const;

  void note_look(const LogLocation& log, Timestamp now) {
    heeded_ = log.surveyed;
    looked_at_ = now;
  }

 private:
  int64_t interval_ms_;
  Timestamp looked_at_ = 0;
  std::shared_ptr<const LogFiles> heeded_;
};

}  // namespace sparkwatch
