#include "store/job_profile.hpp"

#include <tuple>
#include <vector>

#include "model/statistics.hpp"
#include "store/database.hpp"
#include "store/history_table.hpp"
#include "store/run_table.hpp"

namespace sparkwatch {
namespace {

const std::string kProfileColumns =
    "usual_ms, sized_runs, cores, busy_share, enough_cores, time_factor, core_time_factor, executor_heap_bytes, "
    "peak_heap_bytes, growth_days, before_ms, after_ms, input_factor";

auto profile_fields(auto& usual_ms, auto& sizing, auto& growth) {
  return std::tie(usual_ms, sizing.runs, sizing.cores, sizing.busy_share, sizing.enough_cores, sizing.time_factor,
                  sizing.core_time_factor, sizing.executor_heap_bytes, sizing.peak_heap_bytes, growth.days,
                  growth.before_ms, growth.after_ms, growth.input_factor);
}

JobProfile profile_from_runs(Database& database, int64_t job) {
  const auto rows =
      database.query("SELECT run, length_ms FROM good_runs WHERE job = ? ORDER BY started_at DESC LIMIT ?", job,
                     compare::kRunsForSizing);
  std::vector<Account> accounts;
  std::vector<int64_t> lengths;
  int64_t length_ms = 0;
  for (uint64_t key = 0; read_row(*rows, key, length_ms);) {
    accounts.push_back(load_run(database, key).value().run.account);
    lengths.push_back(length_ms);
  }
  if (lengths.empty()) return {};
  return {median(lengths), compare::sizing_of(accounts),
          compare::growth_in(load_good_runs(database, job, compare::kGrowthWindowMs))};
}

}  // namespace

void update_profile(Database& database, int64_t job) {
  static const std::string kSave = upsert_statement("job_profiles", "job, " + kProfileColumns);
  const JobProfile profile = profile_from_runs(database, job);
  const auto sizing = profile.sizing.value_or(compare::Sizing());
  const auto growth = profile.growth.value_or(compare::Growth());
  database.execute(kSave.c_str(), job, profile_fields(profile.usual_ms, sizing, growth));
}

JobProfile load_profile(Database& database, int64_t job) {
  static const std::string kLoad = "SELECT " + kProfileColumns + " FROM job_profiles WHERE job = ?";
  JobProfile profile;
  compare::Sizing sizing;
  compare::Growth growth;
  if (!read_row(*database.query(kLoad.c_str(), job), profile_fields(profile.usual_ms, sizing, growth))) {
    return profile_from_runs(database, job);
  }
  if (sizing.runs > 0) profile.sizing = sizing;
  if (growth.days > 0) profile.growth = growth;
  return profile;
}

}  // namespace sparkwatch
