#include "store/run_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "store/database.hpp"
#include "store/finding_table.hpp"
#include "store/query_table.hpp"
#include "store/retention.hpp"

namespace sparkwatch {
namespace {

static_assert(static_cast<int>(Status::completed) == 1 && static_cast<int>(Status::failed) == 2, "these are stored");
static_assert(kMeasures.size() == 11 && kIdleNames.size() == 5 && kBusyNames.size() == 6, "each needs a column");

const std::string kMeasureColumns =
    "time_ms, task_time_ms, tasks, input_bytes, input_rows, shuffle_bytes, disk_spill_bytes, peak_rows, output_rows, "
    "skewed_rows, skewed_bytes";
const std::string kRunColumns =
    "run, query_count, history_url, id, attempt, name, user, spark_version, status, started_at, latest_event_at, gaps, "
    "ended_queries, failed_queries, stages, task_attempts, allocated_core_ms, busy_core_ms, "
    "idle_no_job_ms, idle_driver_ms, idle_few_tasks_ms, idle_tail_ms, idle_scheduling_ms, "
    "busy_cpu_ms, busy_gc_ms, busy_fetch_wait_ms, busy_overhead_ms, busy_failed_ms, busy_other_ms, "
    "peak_cores, allocated_gib_seconds, executor_heap_bytes, peak_heap_bytes, peak_resident_bytes, memory_samples, "
    "cost, currency, lost_ms, lost_core_ms, " +
    kMeasureColumns + ", scaling";

auto run_fields(auto& entry, auto& run) {
  auto& summary = run.summary;
  auto& account = run.account;
  auto& peak = account.memory_peak;
  return std::tie(entry.key, entry.query_count, entry.history_url, run.id, run.attempt, run.name, run.user,
                  run.spark_version, run.status, run.started_at, run.latest_event_at, run.gaps, summary.queries,
                  summary.failed_queries, summary.stages, summary.task_attempts, account.allocated_core_ms,
                  account.busy_core_ms, account.idle_core_ms, account.busy_parts_ms, account.peak_cores,
                  account.allocated_gib_seconds, account.executor_heap_bytes, peak.heap_bytes, peak.resident_bytes,
                  peak.samples, account.cost, account.currency, account.lost_ms, account.lost_core_ms);
}

MeasureTotals totals_of(const Workload& work) {
  MeasureTotals totals;
  std::ranges::transform(kMeasures, totals.begin(), [&](const MeasureInfo& info) { return work.total(info.measure); });
  return totals;
}

int64_t id_of(Database& database, const Job& job) {
  const std::string labels = stored_labels(job);
  database.execute("INSERT OR IGNORE INTO jobs (app_name, labels) VALUES (?, ?)", job.app_name(), labels);
  return database.number("SELECT job FROM jobs WHERE labels = ?", labels);
}

void save_shapes(Database& database, uint64_t key, const RunSummary& summary) {
  static const std::string kSave =
      upsert_statement("shapes", "run, shape, execution_id, job_id, completed, failed, " + kMeasureColumns);
  for (const auto& [shape, queries] : summary.by_shape) {
    database.execute(kSave.c_str(), key, shape, queries.execution_id, queries.job_id, queries.completed.runs(),
                     queries.failed_runs, totals_of(queries.completed));
  }
}

// For a label, each job's runs are a range of an index, and SQLite leaves a range once it cannot reach the page.
const char* runs_statement(const RunFilter& filter) {
  const auto where = [](const char* index, const char* condition) {
    return fmt::format(
        "SELECT started_at, run FROM runs INDEXED BY {} WHERE {} AND started_at BETWEEN ?3 AND ?4 "
        "AND (started_at, run) < (?4, ?5) ORDER BY started_at DESC, run DESC LIMIT ?6",
        index, condition);
  };
  const std::string of_jobs =
      "job IN (SELECT job FROM jobs WHERE (?1 IS NULL OR app_name = ?1) "
      "AND (?2 IS NULL OR instr(char(31) || labels, char(31) || ?2 || char(31))))";
  static const std::array kStatements{where("listed_runs", "listed"),
                                      where("listed_runs_of_job", ("listed AND " + of_jobs).c_str()),
                                      where("runs_by_start", "true"), where("runs_of_job", of_jobs.c_str())};
  return kStatements.at((filter.with_history ? 2 : 0) + (filter.app_name || filter.label ? 1 : 0)).c_str();
}

bool run_has_words(Database& database, uint64_t key, const Search& search) {
  if (search.words.empty()) return true;
  std::string text;
  read_row(*database.query("SELECT name || ' ' || id || ' ' || user FROM runs WHERE run = ?", key), text);
  return search.matches(text);
}

}  // namespace

void save_run(Database& database, const RunEntry& entry, const Run& run) {
  static const std::string kSave =
      upsert_statement("runs", kRunColumns + ", job, failed, updated_at", {"run", "id", "started_at", "job"});
  Timestamp started_at = run.started_at;
  int64_t ended_queries = 0;
  const bool is_known = read_row(*database.query("SELECT started_at, ended_queries FROM runs WHERE run = ?", entry.key),
                                 started_at, ended_queries);
  const Timestamp now = retention_clock(database);
  // A log whose first part has been cleaned away knows less of its run than the state does.
  if (started_at != run.started_at) {
    database.execute("UPDATE runs SET listed = 1, updated_at = ? WHERE run = ?", now, entry.key);
    return;
  }
  const int64_t job = id_of(database, run.job);
  std::vector<int64_t> scaling;
  for (const auto& [cores, ms, core_ms] : run.account.scaling) scaling.insert(scaling.end(), {cores, ms, core_ms});
  const auto is_of_whole_run = [](const RunFailure& failure) { return failure.stream_id.empty(); };
  const bool failed = run.status == Status::failed || std::ranges::any_of(run.failures, is_of_whole_run);
  database.execute(kSave.c_str(), run_fields(entry, run), totals_of(run.summary.work), scaling, job, failed, now);
  if (run.attempt) {
    database.execute(
        "UPDATE runs SET failed = 0 WHERE id = ?1 AND failed "
        "AND started_at < (SELECT max(started_at) FROM runs WHERE id = ?1)",
        run.id);
  }
  if (!is_known) return save_shapes(database, entry.key, run.summary);
  database.execute("UPDATE runs SET job = ?1, listed = 1 WHERE run = ?2 AND (job != ?1 OR NOT listed)", job, entry.key);
  if (ended_queries == run.summary.queries && run.status == Status::running) return;
  database.execute("DELETE FROM shapes WHERE run = ?", entry.key);
  save_shapes(database, entry.key, run.summary);
}

void save_charts(Database& database, uint64_t key, const Run& run, std::string_view charts) {
  database.execute("INSERT OR REPLACE INTO charts SELECT run, ? FROM runs WHERE run = ? AND started_at = ?",
                   Blob{compressed_page(charts)}, key, run.started_at);
}

std::string load_charts(Database& database, uint64_t key) {
  std::string bytes;
  return read_row(*database.query("SELECT page FROM charts WHERE run = ?", key), bytes) ? decompressed_page(bytes) : "";
}

void save_gaps(Database& database, uint64_t key, const std::vector<std::string>& gaps) {
  database.execute("UPDATE runs SET gaps = ? WHERE run = ?", gaps, key);
}

void unlist_run(Database& database, uint64_t key) {
  const auto findings = database.query("SELECT sequence FROM findings WHERE run = ?", key);
  for (int64_t sequence = 0; read_row(*findings, sequence);) expire_finding(database, sequence);
  database.execute("DELETE FROM queries WHERE run = ?", key);
  database.execute("UPDATE runs SET listed = 0 WHERE run = ?", key);
}

void forget_run(Database& database, uint64_t key) {
  unlist_run(database, key);
  database.execute("DELETE FROM runs WHERE run = ?", key);
}

std::string stored_labels(const Job& job) {
  std::vector<std::string> labels;
  for (const auto& [name, value] : job.all) labels.push_back(fmt::format("{}={}", name, value));
  return list_text(labels);
}

Job job_with(std::string_view labels) {
  Job job;
  each_label(labels, [&](std::string_view name, std::string_view value) { job.all[std::string(name)] = value; });
  return job;
}

CountedRun load_counted(Database& database, uint64_t key) {
  std::vector<int64_t> numbers;
  read_row(*database.query("SELECT counted FROM runs WHERE run = ?", key), numbers);
  CountedRun counted;
  if (numbers.size() != counted.core_ms.size() + 1) return counted;
  counted.statuses = numbers.back();
  std::copy(numbers.begin(), numbers.end() - 1, counted.core_ms.begin());
  return counted;
}

void save_counted(Database& database, uint64_t key, const CountedRun& counted) {
  std::vector<int64_t> numbers(counted.core_ms.begin(), counted.core_ms.end());
  numbers.push_back(counted.statuses);
  database.execute("UPDATE runs SET counted = ? WHERE run = ?", numbers, key);
}

bool has_later_attempt(Database& database, const Run& run) {
  return database.number("SELECT 1 FROM runs INDEXED BY runs_by_id WHERE id = ? AND started_at > ? AND started_at < ?",
                         run.id, run.started_at, run.latest_event_at + kDayMs) != 0;
}

std::optional<StoredRun> load_run(Database& database, uint64_t key) {
  static const std::string kLoad =
      "SELECT " + kRunColumns +
      ", labels, infos, warnings, criticals, listed FROM runs JOIN jobs USING (job) WHERE run = ?";
  StoredRun stored;
  std::vector<int64_t> scaling;
  std::string labels;
  if (!read_row(*database.query(kLoad.c_str(), key), run_fields(stored.entry, stored.run), stored.totals, scaling,
                labels, stored.findings.by_severity, stored.listed)) {
    return std::nullopt;
  }
  for (size_t at = 0; at + 2 < scaling.size(); at += 3) {
    stored.run.account.scaling.push_back({scaling[at], scaling[at + 1], scaling[at + 2]});
  }
  stored.run.job = job_with(labels);
  return stored;
}

std::vector<ShapeRow> load_shapes(Database& database, uint64_t key) {
  static const std::string kLoad = "SELECT shape, execution_id, job_id, plan, completed, failed, " + kMeasureColumns +
                                   " FROM shapes WHERE run = ? ORDER BY time_ms DESC";
  std::vector<ShapeRow> shapes;
  const auto rows = database.query(kLoad.c_str(), key);
  for (ShapeRow row;
       read_row(*rows, row.shape, row.execution_id, row.job_id, row.plan, row.completed, row.failed, row.totals);)
    shapes.push_back(row);
  return shapes;
}

std::optional<RunTexts> load_run_texts(Database& database, uint64_t key) {
  RunTexts texts;
  const auto row = database.query("SELECT job, settings FROM good_runs WHERE run = ?", key);
  return read_row(*row, texts.job, texts.settings) ? std::optional(texts) : std::nullopt;
}

Found<StoredRun> find_runs(Database& database, const RunFilter& filter) {
  const Search& search = filter.search;
  const size_t most_rows = 1 + (search.words.empty() ? search.limit : Found<StoredRun>::kMostExamined);
  const auto rows = database.query(runs_statement(filter), filter.app_name, filter.label, filter.started_since,
                                   search.after.value, search.after.row, most_rows);
  Found<StoredRun> found;
  for (Cursor place{.group = 0}; read_row(*rows, place.value, place.row);) {
    const auto key = static_cast<uint64_t>(place.row);
    if (!found.consider(search, place, run_has_words(database, key, search),
                        [&] { return load_run(database, key).value(); }))
      break;
  }
  return found;
}

}  // namespace sparkwatch
