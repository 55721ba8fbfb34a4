#include "store/fleet.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "compare/baseline.hpp"
#include "model/hash.hpp"
#include "model/statistics.hpp"
#include "store/database.hpp"
#include "store/finding_table.hpp"
#include "store/history_table.hpp"
#include "store/run_table.hpp"

namespace sparkwatch {
namespace {

static_assert(static_cast<int>(Scope::job) == 3, "it is stored");

void add_totals(FleetTotals& whole, const FleetTotals& part) {
  for (const auto count : {&FleetTotals::runs, &FleetTotals::failed_runs, &FleetTotals::regressions,
                           &FleetTotals::allocated_core_ms, &FleetTotals::busy_core_ms, &FleetTotals::lost_core_ms}) {
    whole.*count = saturating_add(whole.*count, part.*count);
  }
  for (const auto money : {&FleetTotals::cost, &FleetTotals::lost_cost}) {
    if (part.*money) whole.*money = (whole.*money).value_or(0) + *(part.*money);
  }
  if (part.cost) whole.currency = part.currency;
  whole.by_period.resize(std::max(whole.by_period.size(), part.by_period.size()));
  for (auto sum = whole.by_period.begin(); const auto& [allocated_core_ms, lost_core_ms] : part.by_period) {
    *sum = {saturating_add(sum->allocated_core_ms, allocated_core_ms), saturating_add(sum->lost_core_ms, lost_core_ms)};
    ++sum;
  }
}

// About a dozen whole periods up to the latest run, so that a weekly rhythm does not look like a trend.
void add_periods(Database& database, Fleet& fleet, Timestamp started_since) {
  constexpr int64_t kMostPeriods = 16;
  constexpr std::array kLengths{2 * kHourMs, kDayMs, 7 * kDayMs, 28 * kDayMs};
  if (fleet.jobs.empty()) return;
  const Timestamp end = std::ranges::max(fleet.jobs, {}, &FleetJob::last_started_at).last_started_at;
  const int64_t span_ms = std::max<int64_t>(
      end - database.number("SELECT min(started_at) FROM runs WHERE started_at >= max(?, 1)", started_since), 0);
  const auto fits = [&](int64_t length_ms) { return span_ms / length_ms < kMostPeriods; };
  fleet.periods_end_at = end;
  fleet.period_ms = *std::find_if(kLengths.begin(), kLengths.end() - 1, fits);
  const int64_t periods = std::min(span_ms / fleet.period_ms + 1, kMostPeriods);
  for (FleetJob& job : fleet.jobs) {
    job.totals.by_period.resize(periods);
    const auto rows = database.query(
        "SELECT (?1 - started_at) / ?2 AS age, total(allocated_core_ms), total(lost_core_ms) FROM runs "
        "WHERE job = ?3 AND started_at >= ?4 GROUP BY age",
        end, fleet.period_ms, job.id, std::max(started_since, end - periods * fleet.period_ms + 1));
    PeriodTotals sums;
    for (int64_t age = 0; read_row(*rows, age, sums.allocated_core_ms, sums.lost_core_ms);) {
      job.totals.by_period.at(periods - 1 - age) = sums;
    }
  }
}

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

std::vector<FleetJob> load_jobs(Database& database, const FleetFilter& filter) {
  std::vector<FleetJob> jobs;
  const auto rows = database.query("SELECT job, labels FROM jobs WHERE ?1 IS NULL OR app_name = ?1", filter.app_name);
  std::vector<std::string> labels;
  for (FleetJob job; read_row(*rows, job.id, labels);) {
    job.job = job_with(labels);
    if (!filter.admits(job.job)) continue;
    FleetTotals& totals = job.totals;
    read_row(*database.query(
                 "SELECT count(*), total(status = 2), total(regressed), total(allocated_core_ms), total(busy_core_ms), "
                 "total(lost_core_ms), sum(cost), sum(cost * lost_core_ms / max(allocated_core_ms, 1)), "
                 "max(currency), max(runs.started_at) FROM runs LEFT JOIN good_runs USING (run) "
                 "WHERE runs.job = ? AND runs.started_at >= ?",
                 job.id, filter.started_since),
             totals.runs, totals.failed_runs, totals.regressions, totals.allocated_core_ms, totals.busy_core_ms,
             totals.lost_core_ms, totals.cost, totals.lost_cost, totals.currency, job.last_started_at);
    if (totals.runs > 0) jobs.push_back(job);
  }
  return jobs;
}

void add_recent_runs(Database& database, FleetJob& job) {
  const auto rows =
      database.query("SELECT run, length_ms FROM good_runs WHERE job = ? ORDER BY started_at DESC LIMIT ?", job.id,
                     compare::kRunsForSizing);
  std::vector<Account> accounts;
  std::vector<int64_t> lengths;
  int64_t length_ms = 0;
  for (uint64_t key = 0; read_row(*rows, key, length_ms);) {
    accounts.push_back(load_run(database, key).value().run.account);
    lengths.push_back(length_ms);
  }
  if (!lengths.empty()) job.usual_ms = median(lengths);
  job.sizing = compare::sizing_of(accounts);
  job.growth = compare::growth_in(load_good_runs(database, job.id, compare::kGrowthWindowMs));
}

std::optional<Finding> load_last_regression(Database& database, const FleetJob& job, Timestamp started_since) {
  const int64_t sequence = database.number(
      "SELECT sequence FROM good_runs CROSS JOIN findings USING (run) "
      "WHERE job = ? AND started_at >= ? AND regressed AND scope = 3 ORDER BY started_at DESC LIMIT 1",
      job.id, started_since);
  return sequence == 0 ? std::nullopt : std::optional(finding_at(database, sequence).finding);
}

std::vector<FleetTeam> teams_of(const std::vector<FleetJob>& jobs, const std::string& label) {
  std::map<std::string, FleetTeam> by_name;
  for (const FleetJob& job : jobs) {
    const std::string name = job.job.all.contains(label) ? job.job.all.at(label) : "";
    FleetTeam& team = by_name.try_emplace(name, FleetTeam{name}).first->second;
    ++team.jobs;
    add_totals(team.totals, job.totals);
    if (job.top_fix && (!team.top_fix || job.top_fix->lost_core_seconds > team.top_fix->lost_core_seconds)) {
      team.top_fix = job.top_fix;
    }
  }
  std::vector<FleetTeam> teams;
  if (by_name.size() == by_name.count("")) return teams;
  for (auto& [name, team] : by_name) teams.push_back(std::move(team));
  return teams;
}

}  // namespace

uint64_t job_key(const Job& job) {
  uint64_t key = 0;
  for (const auto& [name, value] : job.all) key = stable_hash(value, stable_hash(name, key));
  return key;
}

bool FleetFilter::admits(const Job& job) const {
  const auto has = [&](const std::string& label) {
    return std::ranges::any_of(job.all, [&](const auto& own) { return own.first + "=" + own.second == label; });
  };
  return (!key || job_key(job) == key) && (!app_name || job.app_name() == app_name) && std::ranges::all_of(labels, has);
}

Fleet load_fleet(Database& database, const FleetFilter& filter) {
  Fleet fleet{.jobs = load_jobs(database, filter), .team_label = filter.team_label};
  fleet.job_count = std::ssize(fleet.jobs);
  add_periods(database, fleet, filter.started_since);
  const bool in_money =
      std::ranges::all_of(fleet.jobs, [](const FleetJob& job) { return job.totals.cost.has_value(); });
  const auto weight = [&](const auto& row) {
    const FleetTotals& totals = row.totals;
    const double allocated = in_money ? totals.cost.value_or(0) : static_cast<double>(totals.allocated_core_ms);
    const double lost = in_money ? totals.lost_cost.value_or(0) : static_cast<double>(totals.lost_core_ms);
    return filter.by_recoverable ? std::pair(lost, allocated) : std::pair(allocated, lost);
  };
  std::ranges::sort(fleet.jobs, {}, [](const FleetJob& job) -> const Labels& { return job.job.all; });
  std::ranges::stable_sort(fleet.jobs, std::greater(), weight);
  for (FleetJob& job : fleet.jobs) {
    add_totals(fleet.totals, job.totals);
    for (Problem& top : load_standing_problems(database, job.id, filter.started_since, 1)) job.top_fix = std::move(top);
  }
  fleet.teams = teams_of(fleet.jobs, filter.team_label);
  std::ranges::stable_sort(fleet.teams, std::greater(), weight);
  fleet.jobs.resize(std::min(fleet.jobs.size(), filter.most_jobs));
  for (FleetJob& job : fleet.jobs) {
    add_recent_runs(database, job);
    if (job.totals.regressions > 0) job.last_regression = load_last_regression(database, job, filter.started_since);
  }
  return fleet;
}

// Beside `max`, SQLite takes `sequence` from the row that has the maximum.
std::vector<Problem> load_standing_problems(Database& database, int64_t job, Timestamp started_since, size_t limit) {
  const Timestamp recent_since =
      std::max(started_since, database.number("SELECT min(started_at) FROM (SELECT started_at FROM runs WHERE job = ? "
                                              "ORDER BY started_at DESC LIMIT ?)",
                                              job, compare::kRunsForSizing));
  return problems_at(
      database,
      database.query(
          "SELECT sequence, total(findings.lost_core_seconds) AS core_seconds, total(lost_seconds) AS seconds, "
          "count(DISTINCT run), max(started_at) AS latest FROM runs CROSS JOIN findings USING (run) "
          "WHERE job = ? AND started_at >= ? AND listed AND root AND scope IS NOT 3 AND intended IS NOT 1 "
          "GROUP BY kind, cause, shape HAVING latest >= ? AND core_seconds + seconds > 0 "
          "ORDER BY core_seconds DESC, seconds DESC, kind LIMIT ?",
          job, started_since, recent_since, limit));
}

// The finding that stands for a problem is the latest of its most severe.
std::vector<Problem> load_recent_problems(Database& database, Timestamp observed_since, size_t limit) {
  return problems_at(
      database,
      database.query(
          "SELECT sequence, total(findings.lost_core_seconds) AS core_seconds, total(lost_seconds) AS seconds, "
          "count(DISTINCT run), max((severity << 56) + observed_at) "
          "FROM findings INDEXED BY newest_findings CROSS JOIN runs USING (run) "
          "WHERE severity IN (1, 2) AND observed_at >= ? AND root AND intended IS NOT 1 "
          "AND coalesce(accepted, '') = '' GROUP BY job, kind "
          "ORDER BY severity DESC, seconds DESC, core_seconds DESC, observed_at DESC LIMIT ?",
          observed_since, limit));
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
