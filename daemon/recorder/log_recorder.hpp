#pragma once

#include "pipeline/watch.hpp"
#include "recorder/daemon_state.hpp"

namespace sparkwatch {

// Remembers watched logs in the state, and turns each reading of one into stored findings, alerts and metrics.
class LogRecorder : public LogRegistry {
 public:
  explicit LogRecorder(DaemonState& state) : state_(state) {}

  std::vector<KnownLog> known_logs(const std::string& directory) override;
  void on_scan(const std::string& directory, const std::vector<std::string>& added,
               const std::vector<std::string>& removed) override;
  std::unique_ptr<FollowReceiver> open(const LogKey& log) override;
  void commit_together(const std::function<void()>& commits) override;

 private:
  DaemonState& state_;
};

}  // namespace sparkwatch
