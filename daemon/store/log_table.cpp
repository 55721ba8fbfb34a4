#include "store/log_table.hpp"

#include <algorithm>

#include "model/units.hpp"
#include "store/database.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kFirstScanNewsMs = kHourMs;
constexpr int64_t kLateArrivalNewsMs = kDayMs;

std::optional<uint64_t> signature(const SQLite::Column& column) {
  if (column.isNull()) return std::nullopt;
  return static_cast<uint64_t>(column.getInt64());
}

bool was_hidden_from_first_scan(Database& database, const std::string& directory, const std::string& name) {
  for (size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    const std::optional<LogRecord> folder = load_log(database, {directory, name.substr(0, slash + 1)});
    if (folder && folder->in_first_scan) return true;
  }
  return false;
}

struct LastScan {
  Shard shard;
  Timestamp listed_at = 0;
  std::optional<Timestamp> by_job_since;
};

std::optional<LastScan> last_scan(Database& database, const std::string& directory) {
  const auto row =
      database.query("SELECT shard, shards, listed_at, by_job_since FROM directories WHERE path = ?", directory);
  if (!row->executeStep()) return std::nullopt;
  LastScan scan{{row->getColumn(0).getInt(), row->getColumn(1).getInt()}, row->getColumn(2).getInt64()};
  if (!row->getColumn(3).isNull()) scan.by_job_since = row->getColumn(3).getInt64();
  return scan;
}

// Whatever happened while the directory was not watched is news, however long that was.
Timestamp news_since(Timestamp watched_at, Timestamp now) { return std::min(watched_at, now - kLateArrivalNewsMs); }

// In a log that another shard had, news is what that shard cannot have seen, or still has firing.
Timestamp news_in_moved_log(const LastScan& scan, Sharding sharding, Timestamp now) {
  return std::min(scan.listed_at, now - sharding.hold_ms);
}

}  // namespace

void reconsider_passed_logs(Database& database, const std::string& directory, Sharding sharding, Timestamp now) {
  const std::optional<LastScan> earlier = last_scan(database, directory);
  if (!earlier || earlier->shard == sharding.shard) return;
  database.execute(
      "UPDATE logs SET of_other_shard = 0, finished = NULL, found_at = ?, in_first_scan = 1, history_before = ? "
      "WHERE directory = (SELECT id FROM directories WHERE path = ?) AND of_other_shard",
      now, news_in_moved_log(*earlier, sharding, now), directory);
}

std::vector<KnownLog> load_known_logs(Database& database, const std::string& directory) {
  std::vector<KnownLog> logs;
  const auto rows = database.query(
      "SELECT name, finished, found_at, of_other_shard FROM logs JOIN directories ON id = directory WHERE path = ?",
      directory);
  while (rows->executeStep()) {
    logs.push_back({rows->getColumn(0).getString(), signature(rows->getColumn(1)), rows->getColumn(2).getInt64(),
                    rows->getColumn(3).getInt() != 0});
  }
  return logs;
}

void save_scan(Database& database, const std::string& directory, Sharding sharding, std::span<const std::string> added,
               std::span<const std::string> removed, Timestamp now) {
  const std::optional<LastScan> earlier = last_scan(database, directory);
  const bool is_upgrade = earlier && !earlier->by_job_since;
  const Timestamp by_job_since = earlier ? earlier->by_job_since.value_or(now) : 0;
  database.execute(
      "INSERT INTO directories (path, watched_at, listed_at, shard, shards, by_job_since) "
      "VALUES (?1, ?2, ?2, ?3, ?4, ?5) "
      "ON CONFLICT (path) DO UPDATE SET listed_at = ?2, shard = ?3, shards = ?4, by_job_since = ?5",
      directory, now, sharding.shard.index, sharding.shard.count, by_job_since);
  for (const std::string& name : added) {
    const bool others_may_divide_by_name = earlier && now <= by_job_since + sharding.hold_ms;
    const bool is_own_by_name = others_may_divide_by_name && earlier->shard.owns(name);
    const bool has_moved = is_upgrade && !is_own_by_name;
    const bool first = !earlier || was_hidden_from_first_scan(database, directory, name);
    Timestamp history_before = first ? now - kFirstScanNewsMs : news_since(earlier->listed_at, now);
    if (has_moved) history_before = news_in_moved_log(*earlier, sharding, now);
    database.execute(
        "INSERT OR IGNORE INTO logs (directory, name, found_at, in_first_scan, history_before, kept_if_started_before) "
        "VALUES ((SELECT id FROM directories WHERE path = ?), ?, ?, ?, ?, ?)",
        directory, name, now, first || has_moved, history_before, is_own_by_name ? by_job_since : 0);
  }
  for (const std::string& name : removed) {
    database.execute("DELETE FROM logs WHERE directory = (SELECT id FROM directories WHERE path = ?) AND name = ?",
                     directory, name);
  }
}

std::optional<LogRecord> load_log(Database& database, const LogKey& log) {
  const auto row = database.query(
      "SELECT found_at, in_first_scan, history_before, run, finished, kept_if_started_before, of_other_shard "
      "FROM logs JOIN directories ON id = directory WHERE path = ? AND name = ?",
      log.directory, log.name);
  if (!row->executeStep()) return std::nullopt;
  return LogRecord{.found_at = row->getColumn(0).getInt64(),
                   .in_first_scan = row->getColumn(1).getInt() != 0,
                   .history_before = row->getColumn(2).getInt64(),
                   .run_key = static_cast<uint64_t>(row->getColumn(3).getInt64()),
                   .finished = signature(row->getColumn(4)),
                   .of_other_shard = row->getColumn(6).getInt() != 0,
                   .kept_if_started_before = row->getColumn(5).getInt64()};
}

void save_log(Database& database, const LogKey& log, const LogRecord& record) {
  database.execute(
      "UPDATE logs SET found_at = ?1, in_first_scan = ?2, history_before = ?3, run = ?4, finished = ?5, "
      "of_other_shard = ?6, kept_if_started_before = ?7 "
      "WHERE directory = (SELECT id FROM directories WHERE path = ?8) AND name = ?9 "
      "AND (found_at, in_first_scan, history_before, run, finished, of_other_shard, kept_if_started_before) "
      "IS NOT (?1, ?2, ?3, ?4, ?5, ?6, ?7)",  // most commits of a live log change none
      record.found_at, record.in_first_scan, record.history_before, record.run_key, record.finished,
      record.of_other_shard, record.kept_if_started_before, log.directory, log.name);
}

LogRecord replacement_of(const LogRecord& record, Timestamp now) {
  return {.found_at = now, .history_before = news_since(record.found_at, now)};
}

void note_listed(Database& database, const std::string& directory, Timestamp listed_at) {
  database.execute("UPDATE directories SET listed_at = ? WHERE path = ?", listed_at, directory);
}

void forget_unwatched(Database& database, std::span<const std::string> watched, Timestamp now, Timestamp cutoff) {
  for (const std::string& path : watched) {
    database.execute("UPDATE directories SET watched_at = ? WHERE path = ?", now, path);
  }
  database.execute("DELETE FROM directories WHERE watched_at < ?", cutoff);
}

}  // namespace sparkwatch
