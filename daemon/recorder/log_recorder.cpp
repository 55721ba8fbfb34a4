#include "recorder/log_recorder.hpp"

#include "recorder/log_reading.hpp"
#include "store/log_table.hpp"

namespace sparkwatch {
namespace {

Sharding sharding_of(const DaemonSettings& settings) {
  return {settings.config.analysis.shard, settings.config.alerts.hold_ms};
}

}  // namespace

std::vector<KnownLog> LogRecorder::known_logs(const std::string& directory) {
  std::vector<KnownLog> logs;
  state_.transact([&](Database& database) {
    reconsider_passed_logs(database, directory, sharding_of(*state_.settings()), state_.earliest_now());
    logs = load_known_logs(database, directory);
  });
  return logs;
}

void LogRecorder::on_scan(const std::string& directory, const std::vector<std::string>& added,
                          const std::vector<std::string>& removed) {
  const Sharding sharding = sharding_of(*state_.settings());
  state_.transact(
      [&](Database& database) { save_scan(database, directory, sharding, added, removed, state_.earliest_now()); });
}

std::unique_ptr<FollowReceiver> LogRecorder::open(const LogKey& log) {
  return std::make_unique<LogReading>(state_, log);
}

void LogRecorder::commit_together(const std::function<void()>& commits) {
  state_.transact([&](Database&) { commits(); });
}

}  // namespace sparkwatch
