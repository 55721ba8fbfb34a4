#include "report/html_fleet.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "api/fleet_json.hpp"
#include "api/links.hpp"
#include "api/stored_comparison.hpp"
#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kReportJobs = 500;
constexpr size_t kReportProblems = 100;
constexpr size_t kReportJobBytes = 6 * kMiB;
constexpr size_t kReportComparisonBytes = 3 * kMiB;

using RunPair = std::pair<uint64_t, uint64_t>;  // the earlier first
// By rank: the lowest are the most likely to be asked for.
using WantedPairs = std::multimap<size_t, RunPair>;

// First the runs that stand out and the latest, each with the run that its page offers. Then, from the latest back,
// the other runs likewise, and every pair of the latest few.
void add_wanted_pairs(const std::vector<JobRun>& runs, WantedPairs& wanted) {
  constexpr size_t kRunsInAllPairs = 30;
  for (size_t later = 0; later + 1 < runs.size(); ++later) {
    const JobRun& run = runs[later];
    const bool stands_out = run.regressed || run.plan_changed || !run.length_ms;
    wanted.emplace(stands_out ? 0 : later, RunPair(run.usual ? run.usual->typical_run : runs[later + 1].key, run.key));
    for (size_t earlier = later + 1; earlier < std::min(runs.size(), kRunsInAllPairs); ++earlier) {
      wanted.emplace(earlier * earlier, RunPair(runs[earlier].key, run.key));
    }
  }
}

void write_comparisons(Database& database, const WantedPairs& wanted, JsonWriter& json, const Sink& write) {
  std::set<RunPair> written;
  for (size_t bytes = 0; const auto& [rank, pair] : wanted) {
    if (bytes >= kReportComparisonBytes) break;
    if (!written.insert(pair).second) continue;
    const std::string answer = comparison_answer(database, pair.first, pair.second);
    bytes += answer.size();
    write(json.key(key_text(pair.first) + "/" + key_text(pair.second)).raw(answer).take());
  }
}

}  // namespace

std::set<uint64_t> write_fleet_pages(Database& database, const std::optional<FleetFilter>& history, JsonWriter& json,
                                     const Sink& write) {
  FleetFilter filter = history.value_or(FleetFilter{});
  filter.by_recoverable = true;
  filter.most_jobs = kReportJobs;
  const Fleet fleet = load_fleet(database, filter);
  json.key("fleet").raw(jobs_answer(fleet));
  const Timestamp recent_since = history ? fleet.periods_end_at - kDayMs : INT64_MIN;
  json.key("attention").raw(problems_answer(database, recent_since, kReportProblems)).key("jobs").begin_object();
  std::set<uint64_t> linked;
  for (const Problem& problem : load_recent_problems(database, recent_since, kReportProblems)) {
    linked.insert(problem.run_key);
  }
  WantedPairs wanted;
  for (size_t bytes = 0; const FleetJob& job : fleet.jobs) {
    if (bytes >= kReportJobBytes) break;
    const std::vector<JobRun> runs = latest_runs_of_job(database, job.id, kMostRunsOfJob);
    const std::string answer = job_answer(database, job, runs);
    bytes += answer.size();
    write(json.key(key_text(job_key(job.job))).raw(answer).take());
    add_wanted_pairs(runs, wanted);
    if (job.top_fix) linked.insert(job.top_fix->run_key);
  }
  write_comparisons(database, wanted, json.end_object().key("comparisons").begin_object(), write);
  json.end_object();
  return linked;
}

}  // namespace sparkwatch
