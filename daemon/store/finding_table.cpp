#include "store/finding_table.hpp"

#include <fmt/format.h>

#include <cmath>
#include <tuple>
#include <utility>
#include <variant>

#include "model/units.hpp"
#include "store/database.hpp"
#include "store/retention.hpp"

namespace sparkwatch {
namespace {

const std::string kProgressColumns =
    "severity, root, unit, observed_at, counted, counted_lost_seconds, counted_lost_core_seconds";
const std::string kFindingColumns =
    "run, query_key, state, id, kind, cause, scope, provisional, execution_id, stage_ids, stage_attempt, node_id, "
    "node, user, shape, subject_tables, subject_columns, subject_host, subject_executor, summary, caption, notes, "
    "lost_seconds, lost_core_seconds, caused_by, joint_lost_seconds, paid_with, intended, accepted, occurrences, " +
    kProgressColumns;

auto progress_fields(auto& progress) {
  auto& version = progress.version;
  return std::tie(version.severity, version.root, version.unit, version.observed_at, progress.counted,
                  progress.counted_lost_seconds, progress.counted_lost_core_seconds);
}

auto finding_fields(auto& stored) {
  auto& finding = stored.finding;
  auto& subjects = finding.subjects;
  return std::tuple_cat(
      std::tie(stored.run_key, stored.query_key, stored.state, finding.id, finding.kind, finding.cause, finding.scope,
               finding.provisional, finding.execution_id, finding.stage_ids, finding.stage_attempt, finding.node_id,
               finding.node, finding.user, finding.shape, subjects.tables, subjects.columns, subjects.host,
               subjects.executor, finding.summary, finding.caption, finding.notes, finding.lost_seconds,
               finding.lost_core_seconds, finding.caused_by, finding.joint_lost_seconds, finding.paid_with,
               finding.intended, finding.accepted, finding.occurrences),
      progress_fields(stored.progress));
}

void save_evidence(Database& database, int64_t sequence, const std::vector<Evidence>& evidence) {
  for (int position = 0; const Evidence& each : evidence) {
    const auto insert = [&](const auto& value) {
      database.execute("INSERT INTO evidence VALUES (?, ?, ?, ?, ?)", sequence, position++, each.name,
                       std::holds_alternative<bool>(each.value), value);
    };
    std::visit(insert, each.value);
  }
}

std::vector<Evidence> load_evidence(Database& database, int64_t sequence) {
  std::vector<Evidence> evidence;
  const auto rows = database.query("SELECT name, is_bool, value FROM evidence WHERE finding = ?", sequence);
  bool is_bool = false;
  for (std::string name; read_row(*rows, name, is_bool);) {
    const SQLite::Column column = rows->getColumn(2);
    auto& value = evidence.emplace_back(Evidence{name, std::nan("")}).value;  // which SQLite stores as NULL
    if (column.isText()) value = column.getString();
    if (column.isFloat()) value = column.getDouble();
    if (column.isInteger()) value = column.getInt64();
    if (is_bool) value = column.getInt() != 0;
  }
  return evidence;
}

void save_advice(Database& database, int64_t sequence, const std::vector<Advice>& advice) {
  for (int position = 0; const Advice& each : advice) {
    std::vector<std::string> settings;
    for (const auto& [key, value] : each.settings) settings.insert(settings.end(), {key, value});
    database.execute("INSERT INTO advice VALUES (?, ?, ?, ?)", sequence, position++, each.text, settings);
  }
}

std::vector<Advice> load_advice(Database& database, int64_t sequence) {
  std::vector<Advice> advice;
  const auto rows = database.query("SELECT text, settings FROM advice WHERE finding = ?", sequence);
  std::vector<std::string> settings;
  for (std::string text; read_row(*rows, text, settings);) {
    Advice& each = advice.emplace_back(text);
    for (size_t key = 0; key + 1 < settings.size(); key += 2)
      each.settings.push_back({settings[key], settings[key + 1]});
  }
  return advice;
}

std::vector<StoredFinding> findings_at(Database& database, const Database::Rows& sequences) {
  std::vector<StoredFinding> findings;
  for (int64_t sequence = 0; read_row(*sequences, sequence);) findings.push_back(finding_at(database, sequence));
  return findings;
}

int64_t sequence_of(Database& database, uint64_t run_key, const std::string& id) {
  return database.number("SELECT sequence FROM findings WHERE run = ? AND id = ?", run_key, id);
}

}  // namespace

int64_t lost_ms_of(const Finding& finding) {
  if (!finding.lost_seconds) return -1;
  return std::llround(*finding.lost_seconds * kSecondMs) - (finding.caused_by.empty() ? 0 : 1);
}

void save_finding(Database& database, const StoredFinding& stored) {
  static const std::string kSave = upsert_statement(
      "findings", kFindingColumns + ", lost_ms, updated_at, application_id, app_name, job, run_started_at");
  std::tuple<std::string, std::string, int64_t, Timestamp> of_run;
  read_row(*database.query("SELECT id, app_name, job, started_at FROM runs JOIN jobs USING (job) WHERE run = ?",
                           stored.run_key),
           of_run);
  int64_t sequence = sequence_of(database, stored.run_key, stored.finding.id);
  database.execute(kSave.c_str(), finding_fields(stored), lost_ms_of(stored.finding), retention_clock(database),
                   of_run);
  if (sequence == 0) {
    sequence = database.number("SELECT last_insert_rowid()");
  } else {
    database.execute("DELETE FROM evidence WHERE finding = ?", sequence);
    database.execute("DELETE FROM advice WHERE finding = ?", sequence);
  }
  save_evidence(database, sequence, stored.finding.evidence);
  save_advice(database, sequence, stored.finding.advice);
}

void delete_finding(Database& database, uint64_t run_key, const std::string& id) {
  database.execute("DELETE FROM findings WHERE run = ? AND id = ?", run_key, id);
  database.execute("DELETE FROM expired_findings WHERE run = ? AND id = ?", run_key, id);
}

void expire_finding(Database& database, int64_t sequence) {
  static const std::string kRemember = fmt::format(
      "REPLACE INTO expired_findings (run, id, {0}) SELECT run, id, {0} FROM findings "
      "WHERE sequence = ? AND state != 0",
      kProgressColumns);
  database.execute(kRemember.c_str(), sequence);
  // The row without an id has the worst severity that the run has lost, and lasts as long as the run.
  database.execute(
      "INSERT INTO expired_findings SELECT run, '', severity, 0, 0, 0, 0, 0, 0 FROM findings JOIN runs USING (run) "
      "WHERE sequence = ? AND coalesce(accepted, '') = '' "
      "ON CONFLICT DO UPDATE SET severity = max(severity, excluded.severity)",
      sequence);
  database.execute("DELETE FROM findings WHERE sequence = ?", sequence);
}

void close_findings(Database& database, uint64_t run_key) {
  database.execute("UPDATE findings SET state = 0 WHERE run = ? AND state != 0", run_key);
  database.execute("DELETE FROM expired_findings WHERE run = ? AND id != ''", run_key);
}

bool has_expired_findings(Database& database, uint64_t run_key, Severity min_severity) {
  return database.number("SELECT 1 FROM expired_findings WHERE run = ? AND id = '' AND severity >= ?", run_key,
                         min_severity) != 0;
}

std::optional<FindingProgress> load_progress(Database& database, uint64_t run_key, const std::string& id) {
  static const std::string kLoad = fmt::format(
      "SELECT {0} FROM findings WHERE run = ?1 AND id = ?2 "
      "UNION ALL SELECT {0} FROM expired_findings WHERE run = ?1 AND id = ?2",
      kProgressColumns);
  FindingProgress progress;
  const bool found = read_row(*database.query(kLoad.c_str(), run_key, id), progress_fields(progress));
  return found ? std::optional(progress) : std::nullopt;
}

FindingTally count_findings(Database& database, uint64_t run_key) {
  FindingTally tally;
  const auto rows =
      database.query("SELECT severity, coalesce(accepted, '') != '' FROM findings WHERE run = ?", run_key);
  bool is_accepted = false;
  for (int64_t severity = 0; read_row(*rows, severity, is_accepted);) {
    ++(is_accepted ? tally.accepted : tally.by_severity.at(static_cast<size_t>(severity)));
  }
  return tally;
}

StoredFinding finding_at(Database& database, int64_t sequence) {
  static const std::string kLoad = "SELECT " + kFindingColumns + ", app_name FROM findings WHERE sequence = ?";
  StoredFinding stored;
  read_row(*database.query(kLoad.c_str(), sequence), finding_fields(stored), stored.finding.app_name);
  stored.finding.severity = stored.progress.version.severity;
  stored.finding.observed_at = stored.progress.version.observed_at;
  stored.finding.evidence = load_evidence(database, sequence);
  stored.finding.advice = load_advice(database, sequence);
  return stored;
}

std::optional<StoredFinding> load_finding(Database& database, uint64_t run_key, const std::string& id) {
  const int64_t sequence = sequence_of(database, run_key, id);
  return sequence == 0 ? std::nullopt : std::optional(finding_at(database, sequence));
}

std::vector<StoredFinding> load_open_findings(Database& database, uint64_t run_key) {
  return findings_at(database, database.query("SELECT sequence FROM findings WHERE run = ? AND state != 0", run_key));
}

std::vector<StoredFinding> load_worst_findings(Database& database, uint64_t run_key, std::optional<int64_t> query_key,
                                               size_t limit) {
  const char* statement =
      query_key ? "SELECT sequence FROM findings WHERE run = ? AND query_key = ? ORDER BY severity DESC, lost_ms DESC "
                  "LIMIT ?"
                : "SELECT sequence FROM findings WHERE run = ? AND ? IS NULL ORDER BY severity DESC, lost_ms DESC "
                  "LIMIT ?";
  return findings_at(database, database.query(statement, run_key, query_key, limit));
}

}  // namespace sparkwatch
