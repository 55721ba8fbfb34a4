#pragma once

#include "detectors/history.hpp"
#include "recorder/daemon_state.hpp"
#include "recorder/recorded_run.hpp"

namespace sparkwatch {

// Sets a watched run beside its job's history while it goes on, and adds it to that history when it ends.
class RunHistory {
 public:
  RunHistory(DaemonState& state, const RecordedRun& recorded) : state_(state), recorded_(recorded) {}

  // Raises an overrun, or keeps it up. The run must be stored.
  void check(const OpenRun& open);
  // 0 if the job has too little history to say.
  [[nodiscard]] Timestamp on_time_until() const { return on_time_until_; }
  // When the run is stored for the last time, or its log is given up.
  void finish(Database& database, const Run& run) const;

 private:
  DaemonState& state_;
  const RecordedRun& recorded_;
  Timestamp next_check_at_ = 0;  // on the log's clock
  Timestamp on_time_until_ = 0;
};

}  // namespace sparkwatch
