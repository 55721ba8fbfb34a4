#include "store/finding_table.hpp"

#include "store/database.hpp"

namespace sparkwatch {

std::optional<FindingProgress> load_progress(Database& database, uint64_t run_key, const std::string& id) {
  const auto row = database.query(
      "SELECT severity, root, unit, observed_at, counted, counted_lost_seconds FROM findings WHERE run = ? AND id = ?",
      run_key, id);
  if (!row->executeStep()) return std::nullopt;
  return FindingProgress{.version = {.severity = static_cast<Severity>(row->getColumn(0).getInt()),
                                     .root = row->getColumn(1).getInt() != 0,
                                     .unit = row->getColumn(2).getInt64(),
                                     .observed_at = row->getColumn(3).getInt64()},
                         .counted = row->getColumn(4).getInt() != 0,
                         .counted_lost_seconds = row->getColumn(5).getDouble()};
}

std::optional<int64_t> load_query_key(Database& database, uint64_t run_key, const std::string& id) {
  const auto row = database.query("SELECT query_key FROM findings WHERE run = ? AND id = ?", run_key, id);
  return row->executeStep() ? std::optional(row->getColumn(0).getInt64()) : std::nullopt;
}

std::map<std::string, int64_t> load_tentative(Database& database, uint64_t run_key) {
  std::map<std::string, int64_t> units;
  const auto rows = database.query("SELECT id, unit FROM findings WHERE run = ? AND open AND tentative", run_key);
  while (rows->executeStep()) units.emplace(rows->getColumn(0).getString(), rows->getColumn(1).getInt64());
  return units;
}

void save_finding(Database& database, uint64_t run_key, const FindingRecord& record, Timestamp now) {
  const auto& [version, counted, counted_lost_seconds] = record.progress;
  const FindingEntry& entry = record.entry;
  database.execute(
      "INSERT INTO findings (run, id, application_id, app_name, query_key, lost_ms, kind, severity, root, unit, "
      "observed_at, updated_at, tentative, open, counted, counted_lost_seconds, searchable, json) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18) "
      "ON CONFLICT (run, id) DO UPDATE SET app_name = ?4, query_key = ?5, lost_ms = ?6, severity = ?8, root = ?9, "
      "unit = ?10, observed_at = ?11, updated_at = ?12, tentative = ?13, open = ?14, counted = ?15, "
      "counted_lost_seconds = ?16, searchable = ?17, json = ?18",
      run_key, record.id, entry.application_id, entry.app_name, entry.query_key, entry.lost_ms, record.kind,
      version.severity, version.root, version.unit, version.observed_at, now, record.tentative, record.open, counted,
      counted_lost_seconds, entry.searchable, entry.json);
}

void delete_finding(Database& database, uint64_t run_key, const std::string& id) {
  database.execute("DELETE FROM findings WHERE run = ? AND id = ?", run_key, id);
}

void close_findings(Database& database, uint64_t run_key) {
  database.execute("UPDATE findings SET open = 0 WHERE run = ? AND open", run_key);
}

}  // namespace sparkwatch
