#include "store/finding_table.hpp"

#include "store/database.hpp"

namespace sparkwatch {
namespace {

// A statement for each index, because SQLite cannot choose one by whether a parameter is null.
const char* page_statement(const FindingFilter& filter) {
  const auto narrowed_by = [](const std::string& condition) {
    return "SELECT application_id, attempt, application_name, app_name, json, observed_at, sequence FROM findings "
           "WHERE " +
           condition +
           " AND (?2 IS NULL OR app_name = ?2) AND (?3 IS NULL OR kind = ?3) AND severity >= ?4 "
           "AND (observed_at, sequence) < (?5, ?6) ORDER BY observed_at DESC, sequence DESC LIMIT ?7";
  };
  static const std::string kOfApplication = narrowed_by("application_id = ?1");
  static const std::string kOfJob = narrowed_by("app_name = ?2");
  static const std::string kOfAll = narrowed_by("TRUE");
  if (filter.application_id) return kOfApplication.c_str();
  return filter.app_name ? kOfJob.c_str() : kOfAll.c_str();
}

}  // namespace

std::optional<FindingProgress> load_progress(Database& database, uint64_t run, const std::string& id) {
  const auto row = database.query(
      "SELECT severity, root, unit, observed_at, counted, counted_lost_seconds FROM findings WHERE run = ? AND id = ?",
      run, id);
  if (!row->executeStep()) return std::nullopt;
  return FindingProgress{.version = {.severity = static_cast<Severity>(row->getColumn(0).getInt()),
                                     .root = row->getColumn(1).getInt() != 0,
                                     .unit = row->getColumn(2).getInt64(),
                                     .observed_at = row->getColumn(3).getInt64()},
                         .counted = row->getColumn(4).getInt() != 0,
                         .counted_lost_seconds = row->getColumn(5).getDouble()};
}

std::map<std::string, int64_t> load_tentative(Database& database, uint64_t run) {
  std::map<std::string, int64_t> units;
  const auto rows = database.query("SELECT id, unit FROM findings WHERE run = ? AND open AND tentative", run);
  while (rows->executeStep()) units.emplace(rows->getColumn(0).getString(), rows->getColumn(1).getInt64());
  return units;
}

void save_finding(Database& database, uint64_t run, const FindingRecord& record, Timestamp now) {
  const auto& [version, counted, counted_lost_seconds] = record.progress;
  const FindingEntry& entry = record.entry;
  database.execute(
      "INSERT INTO findings (run, id, application_id, attempt, application_name, app_name, kind, severity, root, unit, "
      "observed_at, updated_at, tentative, open, counted, counted_lost_seconds, json) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17) "
      "ON CONFLICT (run, id) DO UPDATE SET kind = ?7, severity = ?8, root = ?9, unit = ?10, observed_at = ?11, "
      "updated_at = ?12, tentative = ?13, open = ?14, counted = ?15, counted_lost_seconds = ?16, json = ?17",
      run, record.id, entry.application_id, entry.attempt, entry.application_name, entry.app_name, record.kind,
      version.severity, version.root, version.unit, version.observed_at, now, record.tentative, record.open, counted,
      counted_lost_seconds, entry.json);
}

void delete_finding(Database& database, uint64_t run, const std::string& id) {
  database.execute("DELETE FROM findings WHERE run = ? AND id = ?", run, id);
}

void close_findings(Database& database, uint64_t run) {
  database.execute("UPDATE findings SET open = 0 WHERE run = ? AND open", run);
}

bool trim_findings(Database& database, const Retention& retention, Timestamp now) {
  int removed = database.execute(
      "DELETE FROM findings WHERE sequence IN "
      "(SELECT sequence FROM findings WHERE NOT open AND updated_at < ? LIMIT 500)",
      now - retention.max_age_ms);
  if (removed == 0 && database.used_bytes() > retention.max_bytes) {
    removed = database.execute(
        "DELETE FROM findings WHERE sequence IN "
        "(SELECT sequence FROM findings INDEXED BY findings_by_time WHERE NOT open ORDER BY observed_at LIMIT 50)");
  }
  if (removed > 0) database.release_free_pages();
  return removed > 0;
}

FindingPage load_findings(Database& database, const FindingFilter& filter) {
  const auto rows =
      database.query(page_statement(filter), filter.application_id, filter.app_name, filter.kind, filter.min_severity,
                     filter.after.observed_at, filter.after.sequence, filter.limit + 1);
  FindingPage page;
  FindingCursor last;
  while (rows->executeStep()) {
    if (page.findings.size() == filter.limit) {
      page.next = last;
      break;
    }
    FindingEntry entry{.application_id = rows->getColumn(0).getString(),
                       .application_name = rows->getColumn(2).getString(),
                       .app_name = rows->getColumn(3).getString(),
                       .json = rows->getColumn(4).getString()};
    if (!rows->isColumnNull(1)) entry.attempt = rows->getColumn(1).getString();
    last = {rows->getColumn(5).getInt64(), rows->getColumn(6).getInt64()};
    page.findings.emplace_back(std::move(entry), last.observed_at);
  }
  return page;
}

}  // namespace sparkwatch
