#include "store/fleet.hpp"

#include <algorithm>
#include <utility>

#include "compare/baseline.hpp"
#include "store/database.hpp"
#include "store/finding_table.hpp"
#include "store/fleet_ranking.hpp"
#include "store/history_table.hpp"
#include "store/job_profile.hpp"

namespace sparkwatch {
namespace {

static_assert(static_cast<int>(Scope::job) == 3, "it is stored");

// Each row has a finding's sequence, and then the problem's core seconds, seconds and runs.
std::vector<Problem> problems_at(Database& database, const Database::Rows& rows) {
  std::vector<Problem> problems;
  Problem problem;
  for (int64_t sequence = 0;
       read_row(*rows, sequence, problem.lost_core_seconds, problem.lost_seconds, problem.runs);) {
    StoredFinding stored = finding_at(database, sequence);
    problem.app_name = stored.finding.app_name;
    problem.finding = std::move(stored.finding);
    problem.run_key = stored.run_key;
    problem.query_key = stored.query_key;
    problems.push_back(problem);
  }
  return problems;
}

// A run that is not good is taken to have done the work of the good one before it.
std::optional<UsualRange> usual_range(Database& database, uint64_t key, Timestamp started_at,
                                      std::optional<compare::PastRun> own) {
  constexpr size_t kLeastRuns = 5;
  constexpr double kDeviations = 2;
  JobHistory history = load_history(database, key, started_at, own ? std::optional(own->work) : std::nullopt);
  if (history.runs.empty()) return std::nullopt;
  if (!own) own = history.runs.back();
  const auto baseline =
      compare::Baseline::at(started_at, compare::peers_of(*own, std::move(history.runs), kLeastRuns), kLeastRuns);
  if (!baseline) return std::nullopt;
  return UsualRange{baseline->length_at(-kDeviations), baseline->usual_ms(), baseline->length_at(kDeviations),
                    baseline->typical_run().key};
}

std::optional<Finding> load_last_regression(Database& database, int64_t job, Timestamp started_since) {
  const int64_t sequence = database.number(
      "SELECT sequence FROM findings CROSS JOIN runs USING (run) WHERE findings.job = ? AND run_started_at >= ? "
      "AND scope = 3 AND regressed ORDER BY run_started_at DESC LIMIT 1",
      job, started_since);
  return sequence == 0 ? std::nullopt : std::optional(finding_at(database, sequence).finding);
}

std::optional<Problem> load_top_fix(Database& database, int64_t job, Timestamp started_since) {
  std::vector<Problem> problems = load_standing_problems(database, job, started_since, 1);
  return problems.empty() ? std::nullopt : std::optional(std::move(problems.front()));
}

// `listed` have their fixes loaded already.
std::optional<Problem> top_fix_among(Database& database, const std::vector<JobLoss>& losses,
                                     const std::vector<FleetJob>& listed, Timestamp started_since) {
  std::optional<Problem> top;
  for (const auto& [job, core_seconds] : losses) {
    if (top && top->lost_core_seconds >= core_seconds) break;  // one fix frees no more than all of a job's do
    const auto known = std::ranges::find(listed, job, &FleetJob::id);
    std::optional<Problem> fix = known != listed.end() ? known->top_fix : load_top_fix(database, job, started_since);
    if (fix && (!top || fix->lost_core_seconds > top->lost_core_seconds)) top = std::move(fix);
  }
  return top;
}

}  // namespace

Fleet load_fleet(Database& database, const FleetFilter& filter) {
  RankedFleet ranked;
  const auto rank = [&](const RunIndex::Jobs& jobs) { ranked = rank_fleet(jobs, filter); };
  database.run_index() != nullptr ? database.run_index()->read(rank) : RunIndex(database).read(rank);
  Fleet& fleet = ranked.fleet;
  for (FleetJob& job : fleet.jobs) {
    const JobProfile profile = load_profile(database, job.id);
    job.usual_ms = profile.usual_ms;
    job.sizing = profile.sizing;
    job.growth = profile.growth;
    job.top_fix = load_top_fix(database, job.id, filter.started_since);
    job.last_regression = load_last_regression(database, job.id, filter.started_since);
  }
  for (size_t each = 0; each < fleet.teams.size(); ++each) {
    fleet.teams[each].top_fix = top_fix_among(database, ranked.most_lost[each], fleet.jobs, filter.started_since);
  }
  return std::move(fleet);
}

// Beside `max`, SQLite takes `sequence` from the row that has the maximum: the costliest of the latest run.
std::vector<Problem> load_standing_problems(Database& database, int64_t job, Timestamp started_since, size_t limit) {
  const Timestamp recent_since =
      std::max(started_since, database.number("SELECT min(started_at) FROM (SELECT started_at FROM runs WHERE job = ? "
                                              "ORDER BY started_at DESC LIMIT ?)",
                                              job, compare::kRunsForSizing));
  return problems_at(
      database,
      database.query("SELECT sequence, total(lost_core_seconds) AS core_seconds, total(lost_seconds) AS seconds, "
                     "count(DISTINCT run), max((run_started_at / 1000 << 28) + "
                     "CAST(min(coalesce(lost_core_seconds, 0), 2e8) AS INTEGER)) AS latest "
                     "FROM findings INDEXED BY fixes_of_job "
                     "WHERE job = ? AND run_started_at >= ? AND root AND scope != 3 AND intended IS NOT 1 "
                     "GROUP BY kind, cause, shape HAVING latest >> 28 >= ? / 1000 AND core_seconds + seconds > 0 "
                     "ORDER BY core_seconds DESC, seconds DESC, kind LIMIT ?",
                     job, started_since, recent_since, limit));
}

// The finding that stands for a problem is the latest of its most severe. What is wrong with a whole run and has no
// price, as when a stream falls behind, comes before what has one.
std::vector<Problem> load_recent_problems(Database& database, Timestamp observed_since, size_t limit) {
  constexpr int kMostFindings = 5000;
  return problems_at(
      database,
      database.query(
          "SELECT sequence, total(lost_core_seconds) AS core_seconds, total(lost_seconds) AS seconds, "
          "count(DISTINCT run), max((severity << 56) + observed_at) FROM ("
          "SELECT sequence, lost_core_seconds, lost_seconds, run, severity, observed_at, job, kind, scope "
          "FROM findings INDEXED BY newest_findings WHERE severity IN (1, 2) AND observed_at >= ? AND root "
          "AND intended IS NOT 1 AND coalesce(accepted, '') = '' ORDER BY severity DESC, observed_at DESC LIMIT ?) "
          "GROUP BY job, kind ORDER BY severity DESC, scope >= 2 AND lost_seconds IS NULL DESC, "
          "seconds DESC, core_seconds DESC, observed_at DESC LIMIT ?",
          observed_since, kMostFindings, limit));
}

std::vector<uint64_t> runs_of_job(Database& database, int64_t job) {
  std::vector<uint64_t> keys;
  const auto rows = database.query("SELECT run FROM runs WHERE job = ? ORDER BY started_at, id, attempt", job);
  for (uint64_t key = 0; read_row(*rows, key);) keys.push_back(key);
  return keys;
}

std::vector<JobRun> latest_runs_of_job(Database& database, int64_t job, size_t limit) {
  std::vector<JobRun> runs;
  const auto rows = database.query(
      "SELECT run, regressed, plans != (SELECT plans FROM good_runs WHERE job = ?1 AND work = good.work "
      "AND started_at < good.started_at ORDER BY started_at DESC LIMIT 1), "
      "runs.started_at, length_ms, work, feature_sketch, table_sketch "
      "FROM runs LEFT JOIN good_runs AS good USING (run) WHERE runs.job = ?1 ORDER BY runs.started_at DESC LIMIT ?2",
      job, limit);
  compare::PastRun own;
  for (JobRun run; read_row(*rows, run.key, run.regressed, run.plan_changed, own.started_at, run.length_ms, own.work,
                            own.feature_sketch, own.table_sketch);) {
    run.usual = usual_range(database, run.key, own.started_at, run.length_ms ? std::optional(own) : std::nullopt);
    runs.push_back(run);
  }
  return runs;
}

}  // namespace sparkwatch
