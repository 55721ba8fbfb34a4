#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/task.hpp"
#include "pipeline/watch.hpp"

namespace sparkwatch {

class Database;

struct LogRecord {
  Timestamp found_at = 0;
  bool in_first_scan = false;
  Timestamp history_before = 0;  // what ended earlier notifies nobody
  uint64_t run_key = 0;          // 0 until the run is known
  std::optional<uint64_t> finished;
};

std::vector<KnownLog> load_known_logs(Database& database, const std::string& directory);

// A directory's first scan is stored whole, so its logs stay known as such however late they are read. It is also
// a first scan for each log that a change of shard has brought here.
void save_scan(Database& database, const std::string& directory, Shard shard, std::span<const std::string> added,
               std::span<const std::string> removed, Timestamp now);

std::optional<LogRecord> load_log(Database& database, const LogKey& log);
void save_log(Database& database, const LogKey& log, const LogRecord& record);

// The record of a log that has been replaced by another run's, at some time since it was found.
LogRecord replacement_of(const LogRecord& record, Timestamp now);

void note_listed(Database& database, const std::string& directory, Timestamp listed_at);

// Forgets the logs of directories that were last watched before `cutoff`.
void forget_unwatched(Database& database, std::span<const std::string> watched, Timestamp now, Timestamp cutoff);

}  // namespace sparkwatch
