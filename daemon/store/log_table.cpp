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

std::optional<Shard> shard_of_last_scan(Database& database, const std::string& directory) {
  const auto row = database.query("SELECT shard, shards FROM directories WHERE path = ?", directory);
  if (!row->executeStep()) return std::nullopt;
  return Shard{row->getColumn(0).getInt(), row->getColumn(1).getInt()};
}

// Whatever happened while the directory was not watched is news, however long that was.
Timestamp news_since(Timestamp watched_at, Timestamp now) { return std::min(watched_at, now - kLateArrivalNewsMs); }

Timestamp last_listed_at(Database& database, const std::string& directory) {
  const auto row = database.query("SELECT listed_at FROM directories WHERE path = ?", directory);
  return row->executeStep() ? row->getColumn(0).getInt64() : 0;
}

}  // namespace

std::vector<KnownLog> load_known_logs(Database& database, const std::string& directory) {
  std::vector<KnownLog> logs;
  const auto rows = database.query(
      "SELECT name, finished, found_at FROM logs JOIN directories ON id = directory WHERE path = ?", directory);
  while (rows->executeStep()) {
    logs.push_back({rows->getColumn(0).getString(), signature(rows->getColumn(1)), rows->getColumn(2).getInt64()});
  }
  return logs;
}

void save_scan(Database& database, const std::string& directory, Shard shard, std::span<const std::string> added,
               std::span<const std::string> removed, Timestamp now) {
  const std::optional<Shard> earlier = shard_of_last_scan(database, directory);
  if (earlier != shard) {
    database.execute(
        "INSERT INTO directories (path, watched_at, shard, shards) VALUES (?, ?, ?3, ?4) "
        "ON CONFLICT (path) DO UPDATE SET shard = ?3, shards = ?4",
        directory, now, shard.index, shard.count);
  }
  const Timestamp listed_at = last_listed_at(database, directory);
  note_listed(database, directory, now);
  for (const std::string& name : added) {
    const bool first = !earlier || (earlier != shard && (name.ends_with('/') || !earlier->owns(name))) ||
                       was_hidden_from_first_scan(database, directory, name);
    database.execute(
        "INSERT OR IGNORE INTO logs (directory, name, found_at, in_first_scan, history_before) "
        "VALUES ((SELECT id FROM directories WHERE path = ?), ?, ?, ?, ?)",
        directory, name, now, first, first ? now - kFirstScanNewsMs : news_since(listed_at, now));
  }
  for (const std::string& name : removed) {
    database.execute("DELETE FROM logs WHERE directory = (SELECT id FROM directories WHERE path = ?) AND name = ?",
                     directory, name);
  }
}

std::optional<LogRecord> load_log(Database& database, const LogKey& log) {
  const auto row = database.query(
      "SELECT found_at, in_first_scan, history_before, run, finished "
      "FROM logs JOIN directories ON id = directory WHERE path = ? AND name = ?",
      log.directory, log.name);
  if (!row->executeStep()) return std::nullopt;
  return LogRecord{.found_at = row->getColumn(0).getInt64(),
                   .in_first_scan = row->getColumn(1).getInt() != 0,
                   .history_before = row->getColumn(2).getInt64(),
                   .run_key = static_cast<uint64_t>(row->getColumn(3).getInt64()),
                   .finished = signature(row->getColumn(4))};
}

void save_log(Database& database, const LogKey& log, const LogRecord& record) {
  database.execute(
      "UPDATE logs SET found_at = ?, in_first_scan = ?, history_before = ?, run = ?, finished = ? "
      "WHERE directory = (SELECT id FROM directories WHERE path = ?) AND name = ?",
      record.found_at, record.in_first_scan, record.history_before, record.run_key, record.finished, log.directory,
      log.name);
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
