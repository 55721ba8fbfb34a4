#include "store/history_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "store/database.hpp"
#include "store/job_profile.hpp"
#include "store/job_texts.hpp"

namespace sparkwatch {
namespace {

using compare::PastRun;

const std::string kPastColumns =
    "run, started_at, ended_at, length_ms, waiting_ms, skew_ms, input_bytes, input_rows, cores, work, plans, settings, "
    "feature_sketch, table_sketch";

auto past_fields(auto& run) {
  return std::tie(run.key, run.started_at, run.ended_at, run.length_ms, run.waiting_ms, run.skew_ms, run.input_bytes,
                  run.input_rows, run.cores, run.work, run.plans, run.settings, run.feature_sketch, run.table_sketch);
}

std::string select_past(std::string_view rest) {
  return fmt::format("SELECT {} FROM good_runs WHERE job = ?1 AND {}", kPastColumns, rest);
}

int64_t job_of_run(Database& database, uint64_t run_key) {
  return database.number("SELECT job FROM runs WHERE run = ?", run_key);
}

void save_detail(Database& database, int64_t job, const PastRun& past, const Run& run) {
  constexpr size_t kMostPlans = 40;
  std::vector<const QuerySummary*> queries;
  for (const auto& [shape, query] : run.summary.by_shape) {
    if (query.completed.runs() > 0) queries.push_back(&query);
  }
  std::ranges::stable_sort(queries, std::greater(),
                           [](const QuerySummary* query) { return query->completed.total(Measure::time); });
  JobTexts texts(database, job);
  for (size_t rank = 0; const QuerySummary* query : queries) {
    std::optional<uint64_t> plan;
    if (rank++ < kMostPlans) plan = texts.save_plan(*query, past.started_at);
    const TimeUse& use = query->time_use;
    database.execute(
        "UPDATE shapes SET execution_id = ?, job_id = ?, waiting_ms = ?, skew_ms = ?, core_ms = ?, plan = ? "
        "WHERE run = ? AND shape = ?",
        query->execution_id, query->job_id, use.waiting_ms, use.skew_ms, use.core_ms, plan, past.key, query->shape);
  }
  texts.save_settings(past.settings, compare::settings_of(run), past.started_at);
}

JobHistory::Detail load_detail(Database& database, uint64_t run_key) {
  constexpr std::array kLoaded{Measure::time, Measure::task_time, Measure::input_bytes, Measure::input_rows};
  JobHistory::Detail detail;
  int64_t job = 0;
  uint64_t settings = 0;
  read_row(*database.query("SELECT id, runs.job, settings FROM runs JOIN good_runs USING (run) WHERE run = ?", run_key),
           detail.run_id, job, settings);
  JobTexts texts(database, job);
  detail.profile.settings = texts.load_settings(settings);
  const auto rows = database.query(
      "SELECT shape, execution_id, job_id, waiting_ms, skew_ms, core_ms, plan, completed, time_ms, task_time_ms, "
      "input_bytes, input_rows FROM shapes WHERE run = ? AND completed > 0",
      run_key);
  std::optional<uint64_t> plan;
  int64_t runs = 0;
  std::array<int64_t, kLoaded.size()> totals{};
  for (compare::QueryProfile query;
       read_row(*rows, query.shape, query.execution_id, query.job_id, query.time_use.waiting_ms, query.time_use.skew_ms,
                query.time_use.core_ms, plan, runs, totals);) {
    query.completed = Workload::of_runs(runs);
    for (size_t at = 0; at < kLoaded.size(); ++at) query.completed.add(kLoaded.at(at), totals.at(at));
    if (plan) texts.load_plan(*plan, query);
    detail.profile.add(std::exchange(query, {}));
  }
  return detail;
}

// The wait for a whole history starts again with each run that is older than one that is stored.
void queue_from(Database& database, int64_t job, const Run& run, Timestamp now) {
  const bool is_out_of_order =
      database.number("SELECT 1 FROM good_runs WHERE job = ? AND started_at >= ?", job, run.latest_event_at) != 0;
  database.execute(
      "INSERT INTO unjudged VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE "
      "SET started_since = min(started_since, ?2), whole_since = iif(?4, ?3, min(whole_since, ?3))",
      job, run.started_at, now, is_out_of_order);
}

}  // namespace

void save_to_history(Database& database, uint64_t run_key, const Run& run, const RunOrigin& origin, Timestamp now) {
  static const std::string kSave = upsert_statement("good_runs", kPastColumns + ", job, news_until, directory");
  // A log whose first part has been cleaned away knows less of its run than the state does.
  const int64_t job = database.number("SELECT job FROM runs WHERE run = ? AND started_at = ?", run_key, run.started_at);
  if (job == 0) return;
  if (const std::optional<PastRun> past = compare::past_run_of(run, run_key)) {
    database.execute(kSave.c_str(), past_fields(*past), job, origin.news_until, origin.directory);
    save_detail(database, job, *past, run);
  } else if (database.execute("DELETE FROM good_runs WHERE run = ?", run_key) > 0) {
    save_verdict(database, run_key, false);
  } else {
    return;
  }
  queue_from(database, job, run, now);
}

JobHistory load_history(Database& database, uint64_t run_key, Timestamp started_at, std::optional<uint64_t> work) {
  static const std::string kBefore =
      select_past("ended_at <= ?2 AND started_at < ?3 ORDER BY started_at DESC, run DESC LIMIT ?4");
  static const std::string kAfter = select_past("ended_at <= ?2 AND started_at >= ?3 ORDER BY started_at, run LIMIT 1");
  static const std::string kOfWork =
      select_past("ended_at <= ?2 AND started_at < ?2 AND work = ?3 ORDER BY started_at DESC, run DESC LIMIT ?4");
  const int64_t job = job_of_run(database, run_key);
  std::map<std::pair<Timestamp, uint64_t>, PastRun> runs;
  const auto add = [&](const std::string& statement, const auto&... values) {
    const auto rows = database.query(statement.c_str(), job, started_at, values...);
    for (PastRun run; read_row(*rows, past_fields(run));) runs.try_emplace({run.started_at, run.key}, run);
  };
  add(kBefore, started_at, compare::kLatestRuns);
  if (runs.size() == compare::kLatestRuns) {
    const Timestamp loaded_since = runs.begin()->second.started_at;
    const auto is_other_work = [&](const auto& run) { return run.second.work != work; };
    if (work && std::ranges::any_of(runs, is_other_work)) add(kOfWork, *work, compare::kLatestRuns);
    for (const Timestamp time : compare::times_to_recall(started_at)) {
      if (time > loaded_since) continue;
      add(kBefore, time, 1);
      add(kAfter, time);
    }
  }
  JobHistory history{.detail = [&database](uint64_t key) { return load_detail(database, key); }};
  for (auto& [order, run] : runs) history.runs.push_back(std::move(run));
  return history;
}

std::vector<PastRun> load_good_runs(Database& database, int64_t job, int64_t within_ms) {
  constexpr int64_t kMostRuns = 2000;
  // A job that runs every few minutes gives a sample, so that the whole period is covered.
  static const std::string kLoad = select_past("started_at >= ?2 AND run % ?3 = 0 ORDER BY started_at, run");
  const Timestamp since = database.number("SELECT max(started_at) FROM good_runs WHERE job = ?", job) - within_ms;
  const int64_t count = database.number("SELECT count(*) FROM good_runs WHERE job = ? AND started_at >= ?", job, since);
  const auto rows = database.query(kLoad.c_str(), job, since, 1 + count / kMostRuns);
  std::vector<PastRun> runs;
  for (PastRun run; read_row(*rows, past_fields(run));) runs.push_back(run);
  return runs;
}

std::vector<UnjudgedRun> take_unjudged(Database& database, Timestamp since) {
  constexpr size_t kBatch = 20;
  static const std::string kLoad = fmt::format(
      "SELECT {}, news_until, directory, (SELECT regressed FROM runs WHERE run = good_runs.run) FROM good_runs "
      "WHERE job = ? AND started_at >= ? ORDER BY started_at, run",
      kPastColumns);
  std::vector<UnjudgedRun> runs;
  int64_t job = 0;
  Timestamp from = 0;
  while (
      runs.empty() &&
      read_row(*database.query(
                   "SELECT job, started_since FROM unjudged WHERE whole_since <= ? ORDER BY started_since DESC LIMIT 1",
                   since),
               job, from)) {
    const auto rows = database.query(kLoad.c_str(), job, from);
    for (UnjudgedRun run;
         read_row(*rows, past_fields(run.figures), run.origin.news_until, run.origin.directory, run.regressed);) {
      if (runs.size() >= kBatch && run.figures.started_at > runs.back().figures.started_at) {
        database.execute("UPDATE unjudged SET started_since = ? WHERE job = ?", run.figures.started_at, job);
        return runs;
      }
      runs.push_back(run);
    }
    database.execute("DELETE FROM unjudged WHERE job = ?", job);
    update_profile(database, job);
  }
  return runs;
}

bool has_unjudged(Database& database, Timestamp since) {
  return database.number("SELECT 1 FROM unjudged WHERE whole_since <= ?", since) != 0;
}

bool job_has_unjudged(Database& database, uint64_t run_key) {
  return database.number("SELECT 1 FROM unjudged WHERE job = ?", job_of_run(database, run_key)) != 0;
}

void save_verdict(Database& database, uint64_t run_key, bool regressed) {
  database.execute("UPDATE runs SET regressed = ? WHERE run = ?", regressed, run_key);
}

}  // namespace sparkwatch
