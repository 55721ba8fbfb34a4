#include "api/fleet_json.hpp"

#include <algorithm>

#include "api/account_json.hpp"
#include "api/answers.hpp"
#include "api/finding_json.hpp"
#include "api/json_writer.hpp"
#include "api/links.hpp"
#include "api/model_json.hpp"
#include "store/finding_table.hpp"
#include "store/run_table.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

double as_seconds(int64_t ms) { return static_cast<double>(ms) / kSecondMs; }

JsonWriter& add_fleet_totals(JsonWriter& json, const FleetTotals& totals) {
  json.key("by_period").begin_object();
  for (const auto& [name, part] : {std::pair("allocated_core_seconds", &PeriodTotals::allocated_core_ms),
                                   std::pair("lost_core_seconds", &PeriodTotals::lost_core_ms)}) {
    json.key(name).begin_array();
    for (const PeriodTotals& period : totals.by_period) json.value((period.*part + kSecondMs / 2) / kSecondMs);
    json.end_array();
  }
  return json.end_object()
      .member("run_count", totals.runs)
      .member("failed_runs", totals.failed_runs)
      .member("regressions", totals.regressions)
      .member("allocated_core_seconds", as_seconds(totals.allocated_core_ms))
      .member("busy_core_seconds", as_seconds(totals.busy_core_ms))
      .member("lost_core_seconds", as_seconds(totals.lost_core_ms))
      .member("cost", totals.cost)
      .member("lost_cost", totals.lost_cost)
      .member("currency", totals.cost ? std::optional(totals.currency) : std::nullopt);
}

JsonWriter& add_problem_totals(JsonWriter& json, const Problem& problem) {
  return json.member("app_name", problem.app_name)
      .member("run_count", problem.runs)
      .member("lost_seconds", problem.lost_seconds)
      .member("lost_core_seconds", problem.lost_core_seconds);
}

void add_members(JsonWriter& json, const Problem& problem) {
  add_problem_totals(json, problem).key("finding").raw(finding_json(problem.finding));
}

// With findings that the pages can open.
JsonWriter& add_problems(JsonWriter& json, Database& database, const std::vector<Problem>& problems) {
  json.key("problems").begin_array();
  for (const Problem& problem : problems) {
    add_problem_totals(json.begin_object(), problem).key("finding");
    write_finding(json, {problem.run_key, problem.query_key, problem.finding},
                  load_run(database, problem.run_key).value());
    json.end_object();
  }
  return json.end_array();
}

void add_members(JsonWriter& json, const UsualRange& usual) {
  json.member("low_ms", usual.low_ms)
      .member("ms", usual.ms)
      .member("high_ms", usual.high_ms)
      .member("run", key_text(usual.typical_run));
}

void add_members(JsonWriter& json, const compare::Sizing& sizing) {
  const auto unless_zero = [](int64_t bytes) { return bytes > 0 ? std::optional(bytes) : std::nullopt; };
  json.member("run_count", sizing.runs)
      .member("cores", sizing.cores)
      .member("busy_share", sizing.busy_share)
      .member("enough_cores", sizing.enough_cores)
      .member("time_factor", sizing.time_factor)
      .member("core_time_factor", sizing.core_time_factor)
      .member("executor_heap_bytes", unless_zero(sizing.executor_heap_bytes))
      .member("peak_heap_bytes", unless_zero(sizing.peak_heap_bytes));
}

void add_members(JsonWriter& json, const compare::Growth& growth) {
  json.member("days", growth.days)
      .member("before_seconds", as_seconds(growth.before_ms))
      .member("after_seconds", as_seconds(growth.after_ms))
      .member("input_factor", growth.input_factor);
}

void add_object(JsonWriter& json, std::string_view name, const auto& maybe) {
  json.key(name);
  if (!maybe) {
    json.null();
    return;
  }
  add_members(json.begin_object(), *maybe);
  json.end_object();
}

JsonWriter& add_job(JsonWriter& json, const FleetJob& job) {
  json.member("key", key_text(job_key(job.job))).member("app_name", job.job.app_name()).key("labels").begin_object();
  for (const auto& [name, value] : job.job.all) {
    if (name != "app_name") json.key(name).value(value);
  }
  add_fleet_totals(json.end_object(), job.totals)
      .member("last_started_at", format_time(job.last_started_at))
      .member("usual_seconds", job.usual_ms ? std::optional(as_seconds(*job.usual_ms)) : std::nullopt);
  add_object(json, "top_fix", job.top_fix);
  json.key("last_regression").raw(job.last_regression ? finding_json(*job.last_regression) : "null");
  add_object(json, "sizing", job.sizing);
  add_object(json, "trend", job.growth);
  return json;
}

// Leaves `jobs` open.
void begin_fleet(JsonWriter& json, const Fleet& fleet) {
  add_fleet_totals(json.member("job_count", fleet.job_count), fleet.totals).member("team_label", fleet.team_label);
  json.member("period_seconds", fleet.period_ms / kSecondMs)
      .member("periods_end_at", format_time(fleet.periods_end_at));
  json.key("teams").begin_array();
  for (const FleetTeam& team : fleet.teams) {
    json.begin_object().member("name", team.name.empty() ? std::nullopt : std::optional(team.name));
    add_object(add_fleet_totals(json.member("job_count", team.jobs), team.totals), "top_fix", team.top_fix);
    json.end_object();
  }
  json.end_array().key("jobs").begin_array();
}

void write_fleet_run(JsonWriter& json, Database& database, uint64_t key) {
  const Run run = load_run(database, key).value().run;
  add_run_members(json.begin_object(), run)
      .member("started_at", format_time(run.started_at))
      .member("duration_seconds", as_seconds(std::max<int64_t>(run.duration_ms(), 0)))
      .member("status", name_of(run.status))
      .member("gaps", run.gaps);
  add_account(json, run.account).key("findings").begin_array();
  for (const StoredFinding& stored : load_worst_findings(database, key, std::nullopt, INT32_MAX)) {
    json.raw(finding_json(stored.finding));
  }
  json.end_array().end_object();
}

}  // namespace

std::string job_answer(Database& database, uint64_t key) {
  const Fleet fleet = load_fleet(database, {.key = key});
  if (fleet.jobs.empty()) throw NotKept("No run of this job is in sparkwatch's state any more.");
  const FleetJob& job = fleet.jobs.front();
  return job_answer(database, job, latest_runs_of_job(database, job.id, kMostRunsOfJob));
}

std::string job_answer(Database& database, const FleetJob& job, const std::vector<JobRun>& runs) {
  constexpr size_t kMostProblems = 10;
  JsonWriter json;
  add_job(json.begin_object(), job);
  add_problems(json, database, load_standing_problems(database, job.id, INT64_MIN, kMostProblems));
  json.key("runs").begin_array();
  for (const JobRun& each : runs) {
    const StoredRun stored = load_run(database, each.key).value();
    const Run& run = stored.run;
    json.begin_object()
        .member("key", key_text(each.key))
        .member("id", run.id)
        .member("attempt", run.attempt)
        .member("status", name_of(run.status))
        .member("started_at", format_time(run.started_at))
        .member("duration_ms", std::max<int64_t>(run.duration_ms(), 0))
        .member("allocated_core_seconds", as_seconds(run.account.allocated_core_ms))
        .member("lost_core_seconds", as_seconds(run.account.lost_core_ms))
        .member("kept", stored.listed)
        .member("regressed", each.regressed)
        .member("plan_changed", each.plan_changed)
        .member("length_ms", each.length_ms);
    add_object(json, "usual", each.usual);
    json.end_object();
  }
  return json.end_array().end_object().take();
}

std::string problems_answer(Database& database, Timestamp observed_since, size_t limit) {
  JsonWriter json;
  return add_problems(json.begin_object(), database, load_recent_problems(database, observed_since, limit))
      .end_object()
      .take();
}

std::string jobs_answer(Database& database, const FleetFilter& filter) {
  return jobs_answer(load_fleet(database, filter));
}

std::string jobs_answer(const Fleet& fleet) {
  JsonWriter json;
  begin_fleet(json.begin_object(), fleet);
  for (const FleetJob& job : fleet.jobs) add_job(json.begin_object(), job).end_object();
  return json.end_array().end_object().take();
}

void write_jobs_report(Database& database, const Fleet& fleet, const std::vector<std::string>& unread,
                       const std::function<void(std::string_view)>& write) {
  JsonWriter json;
  begin_fleet(json.begin_object().member("schema", 1).member("unread", unread), fleet);
  for (const FleetJob& job : fleet.jobs) {
    add_job(json.begin_object(), job).key("runs").begin_array();
    for (const uint64_t key : runs_of_job(database, job.id)) {
      write_fleet_run(json, database, key);
      write(json.take());
    }
    json.end_array().end_object();
  }
  write(json.end_array().end_object().take() + "\n");
}

}  // namespace sparkwatch
