#include "recorder/log_recorder.hpp"

#include "recorder/log_reading.hpp"
#include "store/log_table.hpp"

namespace sparkwatch {

std::vector<KnownLog> LogRecorder::known_logs(const std::string& directory) {
  std::vector<KnownLog> logs;
  state_.transact([&](Database& database) { logs = load_known_logs(database, directory); });
  return logs;
}

void LogRecorder::on_scan(const std::string& directory, const std::vector<std::string>& added,
                          const std::vector<std::string>& removed) {
  const Shard shard = state_.settings()->config.analysis.shard;
  state_.transact(
      [&](Database& database) { save_scan(database, directory, shard, added, removed, state_.earliest_now()); });
}

std::unique_ptr<FollowReceiver> LogRecorder::open(const LogKey& log) {
  return std::make_unique<LogReading>(state_, log);
}

}  // namespace sparkwatch
