#include "mcp/tools.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "api/answers.hpp"
#include "api/stored_comparison.hpp"
#include "mcp/run_explanation.hpp"
#include "mcp/stored_plan.hpp"
#include "model/text.hpp"
#include "pipeline/clock.hpp"
#include "report/fleet_text.hpp"
#include "store/attempts.hpp"
#include "store/query_table.hpp"
#include "text/comparison_text.hpp"

namespace sparkwatch::mcp {
namespace {

constexpr size_t kMostAnswerBytes = 16'000;

std::optional<int64_t> integer_within(const Arguments& given, std::string_view name, int64_t most) {
  const std::optional<int64_t> value = given.integer(name);
  if (value && (*value < 1 || *value > most))
    throw std::invalid_argument(fmt::format("`{}` must be from 1 to {}", name, most));
  return value;
}

StoredRun run_named(Database& database, const std::string& id_or_job) {
  std::vector<StoredRun> runs = load_attempts(database, id_or_job);
  if (runs.empty())
    runs = find_runs(database, {.with_history = true, .app_name = id_or_job, .search = {.limit = 1}}).rows;
  if (runs.empty()) {
    throw std::invalid_argument(
        fmt::format("No run that has been read has the id or the job name `{}`; rank_jobs lists the jobs.", id_or_job));
  }
  return std::move(runs.front());
}

std::string rank_jobs(Database& database, const Arguments& given) {
  const std::string order = given.text("order").value_or("recoverable");
  if (order != "allocated" && order != "recoverable")
    throw std::invalid_argument("`order` must be allocated or recoverable");
  FleetFilter filter{.by_recoverable = order == "recoverable",
                     .most_jobs = static_cast<size_t>(integer_within(given, "limit", 50).value_or(10))};
  if (const auto days = integer_within(given, "days", 10'000)) filter.started_since = wall_clock() - *days * kDayMs;
  if (const auto label = given.text("label")) {
    if (!contains(*label, "=")) throw std::invalid_argument("`label` must be NAME=VALUE");
    filter.labels = {*label};
  }
  Fleet fleet = load_fleet(database, filter);
  fleet.teams.resize(std::min(fleet.teams.size(), filter.most_jobs));
  return fleet_text(fleet, fleet.totals.currency, {});
}

std::string explain_run(Database& database, const Arguments& given) {
  return run_explanation(database, run_named(database, given.texts.at("run")));
}

int64_t query_of_most_interest(Database& database, uint64_t run_key) {
  for (const StoredFinding& each : load_worst_findings(database, run_key, std::nullopt, 10)) {
    if (each.query_key) return *each.query_key;
  }
  const std::vector<int64_t> slowest = load_slowest_keys(database, run_key, 1);
  if (slowest.empty()) throw NotKept("None of this run's queries is kept.");
  return slowest.front();
}

std::string get_plan(Database& database, const Arguments& given) {
  const uint64_t run_key = run_named(database, given.texts.at("run")).entry.key;
  const std::optional<int64_t> query = given.integer("query");
  if (query && !load_query(database, run_key, *query)) {
    throw NotKept(fmt::format("This run has no query {} that is kept; explain_run lists its slowest.", *query));
  }
  return stored_plan_text(
      query_answer(database, {}, run_key, query ? *query : query_of_most_interest(database, run_key)),
      given.integer("node"));
}

StoredRun previous_good_run(Database& database, const Run& run) {
  for (StoredRun& earlier : earlier_runs(database, run)) {
    if (earlier.run.status == Status::completed) return std::move(earlier);
  }
  throw std::invalid_argument("This job has no recent run that completed before this one; name one as `before`.");
}

std::string compare_runs(Database& database, const Arguments& given) {
  const StoredRun after = run_named(database, given.texts.at("after"));
  const std::optional<std::string> named = given.text("before");
  const StoredRun before = named ? run_named(database, *named) : previous_good_run(database, after.run);
  const StoredComparison comparison(database, before.entry.key, after.entry.key);
  return comparison_text(comparison.result(), {});
}

template <typename Value>
std::optional<Value> value_in(const std::map<std::string_view, Value>& values, std::string_view name) {
  const auto found = values.find(name);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::optional<std::string> Arguments::text(std::string_view name) const { return value_in(texts, name); }
std::optional<int64_t> Arguments::integer(std::string_view name) const { return value_in(integers, name); }

std::string Tool::answer(Database& database, const Arguments& arguments) const {
  return first_lines(write(database, arguments), kMostAnswerBytes);
}

const std::vector<Tool>& tools() {
  constexpr std::string_view kRun = "Spark's application id, or a job's name for its latest run";
  static const std::vector<Tool> kTools{
      {"rank_jobs",
       "Rank Spark jobs and teams by core time, with each job's top fix, the size it needs, and its slow runs.",
       {{"order", "`recoverable` (the default): by what fixes would free. `allocated`: by what was held"},
        {.name = "days", .description = "Only runs that started within this many days", .is_integer = true},
        {"label", "Only jobs with this label, as NAME=VALUE"},
        {.name = "limit", .description = "How many jobs: 1 to 50, by default 10", .is_integer = true}},
       rank_jobs},
      {"explain_run",
       "Say how one run went: where its cores went, its worst findings with their fixes, its slowest queries, and the "
       "job's runs before it.",
       {{.name = "run", .description = kRun, .is_required = true}},
       explain_run},
      {"get_plan",
       "Show one query's final plan, with each operator's rows, time and bytes, its stages and its findings.",
       {{.name = "run", .description = kRun, .is_required = true},
        {.name = "query",
         .description =
             "Its number in explain_run, which is the SQL execution id. By default, that of the worst finding, "
             "or else the slowest",
         .is_integer = true},
        {.name = "node",
         .description = "Start at this node, to see the rest of a plan that was cut",
         .is_integer = true}},
       get_plan},
      {"compare_runs",
       "Show what changed between two runs: figures, plans, settings and findings.",
       {{.name = "after", .description = kRun, .is_required = true},
        {"before", "The same. By default, the job's last completed run before `after`"}},
       compare_runs}};
  return kTools;
}

}  // namespace sparkwatch::mcp
