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
  bool of_other_shard = false;
  // Around the upgrade from division by name, the shard that had the log reads what is there before it hands it over.
  // The other cannot know how much of a log's past has been told.
  Timestamp kept_if_started_before = 0;
};

struct Sharding {
  Shard shard;
  // Alertmanager takes an alert that two shards send within this time for one.
  int64_t hold_ms = 0;
};

// After a change of shard, has the logs that were passed over opened again.
void reconsider_passed_logs(Database& database, const std::string& directory, Sharding sharding, Timestamp now);
std::vector<KnownLog> load_known_logs(Database& database, const std::string& directory);

// A directory's first scan is stored whole, so its logs stay known as such however late they are read.
void save_scan(Database& database, const std::string& directory, Sharding sharding, std::span<const std::string> added,
               std::span<const std::string> removed, Timestamp now);

std::optional<LogRecord> load_log(Database& database, const LogKey& log);
void save_log(Database& database, const LogKey& log, const LogRecord& record);

// The record of a log that has been replaced by another run's, at some time since it was found.
LogRecord replacement_of(const LogRecord& record, Timestamp now);

void note_listed(Database& database, const std::string& directory, Timestamp listed_at);

// Forgets the logs of directories that were last watched before `cutoff`.
void forget_unwatched(Database& database, std::span<const std::string> watched, Timestamp now, Timestamp cutoff);

}  // namespace sparkwatch
