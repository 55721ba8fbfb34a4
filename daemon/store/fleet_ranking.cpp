#include "store/fleet_ranking.hpp"

#include <algorithm>
#include <array>
#include <compare>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include "model/hash.hpp"
#include "model/statistics.hpp"
#include "model/units.hpp"
#include "store/columns.hpp"
#include "store/run_table.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kMostPeriods = 16;
constexpr size_t kJobsForTeamsFix = 5;

using IndexedRuns = std::span<const IndexedRun>;

struct Periods {
  Timestamp end = 0;
  int64_t length_ms = 0;
  int64_t count = 0;
};

struct Spending {
  double allocated = 0;
  double lost = 0;

  void add(const Spending& more) {
    allocated += more.allocated;
    lost += more.lost;
  }
};

struct RunSums {
  int64_t runs = 0;
  int64_t failed = 0;
  int64_t regressed = 0;
  int64_t priced = 0;
  double busy_core_ms = 0;
  Spending core_ms;
  Spending priced_core_ms;
  Spending money;
  std::array<Spending, kMostPeriods> core_ms_by_age{};
  std::string_view currency;

  void add(const RunSums& more) {
    for (const auto count : {&RunSums::runs, &RunSums::failed, &RunSums::regressed, &RunSums::priced}) {
      this->*count += more.*count;
    }
    busy_core_ms += more.busy_core_ms;
    core_ms.add(more.core_ms);
    priced_core_ms.add(more.priced_core_ms);
    money.add(more.money);
    for (size_t age = 0; age < core_ms_by_age.size(); ++age) core_ms_by_age[age].add(more.core_ms_by_age[age]);
    if (more.priced > 0) currency = more.currency;
  }
};

struct RankedJob {
  int64_t id = 0;
  const IndexedJob* indexed = nullptr;
  IndexedRuns runs;  // those that count, and at least one
  Spending core_ms;
  Spending money;
};

struct RankedTeam {
  std::string_view name;
  RunSums sums;
  std::vector<const RankedJob*> jobs;
};

std::string_view label_in(std::string_view labels, std::string_view name) {
  std::string_view found;
  each_label(labels, [&](std::string_view each, std::string_view value) { found = each == name ? value : found; });
  return found;
}

uint64_t with_label(uint64_t key, std::string_view name, std::string_view value) {
  return stable_hash(value, stable_hash(name, key));
}

bool is_admitted(std::string_view labels, const FleetFilter& filter) {
  if (filter.app_name && label_in(labels, "app_name") != *filter.app_name) return false;
  uint64_t key = 0;
  if (filter.key) each_label(labels, [&](auto name, auto value) { key = with_label(key, name, value); });
  return filter.key.value_or(key) == key &&
         std::ranges::all_of(filter.labels, [&](const std::string& label) { return has_item(labels, label); });
}

IndexedRuns runs_since(IndexedRuns runs, Timestamp since) {
  if (runs.empty() || runs.front().started_at >= since) return runs;
  return {std::ranges::lower_bound(runs, since, {}, &IndexedRun::started_at), runs.end()};
}

// About a dozen whole periods up to the latest run, so that a weekly rhythm does not look like a trend.
Periods periods_of(const std::vector<RankedJob>& jobs) {
  constexpr std::array kLengths{2 * kHourMs, kDayMs, 7 * kDayMs, 28 * kDayMs};
  if (jobs.empty()) return {};
  Timestamp first = INT64_MAX;
  Timestamp end = 0;
  for (const RankedJob& job : jobs) {
    const IndexedRuns dated = runs_since(job.runs, 1);
    if (dated.empty()) continue;
    first = std::min(first, dated.front().started_at);
    end = std::max(end, dated.back().started_at);
  }
  const int64_t span_ms = end - std::min(first, end);
  const auto fits = [&](int64_t length_ms) { return span_ms / length_ms < kMostPeriods; };
  const int64_t length_ms = *std::find_if(kLengths.begin(), kLengths.end() - 1, fits);
  // A first period that is much shorter than the others would look like growth.
  return {end, length_ms, std::clamp<int64_t>((span_ms + length_ms / 4) / length_ms, 1, kMostPeriods)};
}

RunSums sums_of(const RankedJob& job, const Periods& periods) {
  RunSums sums{.runs = std::ssize(job.runs), .currency = job.indexed->currency};
  int64_t age = periods.count;  // of no period
  for (const IndexedRun& run : job.runs) {
    while (age > 0 && run.started_at > periods.end - age * periods.length_ms) --age;
    const Spending core_ms{run.allocated_core_ms, run.lost_core_ms};
    if (age < periods.count) sums.core_ms_by_age[age].add(core_ms);
    sums.core_ms.add(core_ms);
    sums.busy_core_ms += run.busy_core_ms;
    sums.failed += run.failed ? 1 : 0;
    sums.regressed += run.regressed ? 1 : 0;
    if (!run.priced) continue;
    ++sums.priced;
    sums.priced_core_ms.add(core_ms);
    sums.money.add({run.cost, run.cost * run.lost_core_ms / std::max(run.allocated_core_ms, 1.0)});
  }
  return sums;
}

FleetTotals totals_from(const RunSums& sums, const Periods& periods) {
  const auto whole = [](double ms) { return static_cast<int64_t>(std::clamp<double>(ms, -kLargestSum, kLargestSum)); };
  FleetTotals totals{.runs = sums.runs,
                     .failed_runs = sums.failed,
                     .regressions = sums.regressed,
                     .allocated_core_ms = whole(sums.core_ms.allocated),
                     .busy_core_ms = whole(sums.busy_core_ms),
                     .lost_core_ms = whole(sums.core_ms.lost)};
  if (sums.priced > 0) {
    // Runs that were read before there were prices count at the others' mean rate.
    const double rate = sums.money.allocated / std::max(sums.priced_core_ms.allocated, 1.0);
    totals.cost = sums.money.allocated + rate * (sums.core_ms.allocated - sums.priced_core_ms.allocated);
    totals.lost_cost = sums.money.lost + rate * (sums.core_ms.lost - sums.priced_core_ms.lost);
    totals.currency = sums.currency;
  }
  for (int64_t age = periods.count - 1; age >= 0; --age) {
    const Spending& core_ms = sums.core_ms_by_age.at(age);
    totals.by_period.push_back({whole(core_ms.allocated), whole(core_ms.lost)});
  }
  return totals;
}

std::pair<double, double> weight_of(const Spending& spending, bool by_loss) {
  return by_loss ? std::pair(spending.lost, spending.allocated) : std::pair(spending.allocated, spending.lost);
}

// The heaviest first, and equals by their labels.
std::vector<const RankedJob*> heaviest(std::vector<const RankedJob*> jobs, size_t count, Spending RankedJob::*spending,
                                       bool by_loss) {
  const auto end = jobs.begin() + static_cast<ptrdiff_t>(std::min(jobs.size(), count));
  std::ranges::partial_sort(jobs, end, [&](const RankedJob* left, const RankedJob* right) {
    const auto order = weight_of(left->*spending, by_loss) <=> weight_of(right->*spending, by_loss);
    return std::is_eq(order) ? left->indexed->labels < right->indexed->labels : std::is_gt(order);
  });
  jobs.erase(end, jobs.end());
  return jobs;
}

void add_teams(RankedFleet& ranked, const std::map<std::string_view, RankedTeam>& by_name, const Periods& periods,
               Spending RunSums::*spending, bool by_loss) {
  if (by_name.size() == by_name.count("")) return;
  std::vector<const RankedTeam*> teams;
  teams.reserve(by_name.size());
  for (const auto& [name, team] : by_name) teams.push_back(&team);
  std::ranges::stable_sort(teams, std::greater(),
                           [&](const RankedTeam* team) { return weight_of(team->sums.*spending, by_loss); });
  for (const RankedTeam* team : teams) {
    ranked.fleet.teams.push_back({std::string(team->name), std::ssize(team->jobs), totals_from(team->sums, periods)});
    std::vector<JobLoss>& losses = ranked.most_lost.emplace_back();
    for (const RankedJob* job : heaviest(team->jobs, kJobsForTeamsFix, &RankedJob::core_ms, true)) {
      losses.push_back({job->id, job->core_ms.lost / kSecondMs});
    }
  }
}

}  // namespace

uint64_t job_key(const Job& job) {
  uint64_t key = 0;
  for (const auto& [name, value] : job.all) key = with_label(key, name, value);
  return key;
}

bool FleetFilter::admits(const Job& job) const { return is_admitted(stored_labels(job), *this); }

RankedFleet rank_fleet(const RunIndex::Jobs& jobs, const FleetFilter& filter) {
  std::vector<RankedJob> admitted;
  for (const auto& [id, job] : jobs) {
    if (!is_admitted(job.labels, filter)) continue;
    const IndexedRuns runs = runs_since(job.runs, filter.started_since);
    if (!runs.empty()) admitted.push_back({id, &job, runs});
  }
  const Periods periods = periods_of(admitted);
  std::map<std::string_view, RankedTeam> teams;
  std::vector<const RankedJob*> all;
  bool in_money = true;
  for (RankedJob& job : admitted) {
    const RunSums sums = sums_of(job, periods);
    job.core_ms = sums.core_ms;
    job.money = sums.money;
    in_money &= sums.priced > 0;
    const std::string_view name = label_in(job.indexed->labels, filter.team_label);
    RankedTeam& team = teams[name];
    team.name = name;
    team.sums.add(sums);
    team.jobs.push_back(&job);
    all.push_back(&job);
  }
  RunSums whole;
  for (const auto& [name, team] : teams) whole.add(team.sums);

  RankedFleet ranked{{.totals = totals_from(whole, periods),
                      .job_count = std::ssize(admitted),
                      .periods_end_at = periods.end,
                      .period_ms = periods.length_ms,
                      .team_label = filter.team_label}};
  const auto spending = in_money ? &RankedJob::money : &RankedJob::core_ms;
  for (const RankedJob* job : heaviest(std::move(all), filter.most_jobs, spending, filter.by_recoverable)) {
    ranked.fleet.jobs.push_back({.id = job->id,
                                 .job = job_with(job->indexed->labels),
                                 .totals = totals_from(sums_of(*job, periods), periods),
                                 .last_started_at = job->runs.back().started_at});
  }
  add_teams(ranked, teams, periods, in_money ? &RunSums::money : &RunSums::core_ms, filter.by_recoverable);
  return ranked;
}

}  // namespace sparkwatch
