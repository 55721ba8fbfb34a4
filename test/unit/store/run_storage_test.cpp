#include "api/run_storage.hpp"

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "api/answers.hpp"
#include "api/finding_json.hpp"
#include "model/text.hpp"
#include "model/units.hpp"
#include "store/database.hpp"
#include "store/retention.hpp"

namespace sparkwatch {
namespace {

struct StoredRuns {
  Database database{Database::Temporary{}};
  RunContext context{.key = 7};
  Run run{.id = "app-1", .started_at = 1000, .latest_event_at = 9000};
  Timestamp now = database.number("SELECT wall_time FROM totals");

  // Each reading is new, as after a restart.
  void review(std::vector<Finding> findings) {
    RunStorage storage(context);
    storage.resume(database);
    storage.on_run_review({.run = run, .findings = std::move(findings)});
    storage.save(database, run, {}, false);
  }

  void pass_days(int days, const Retention& retention = {}) {
    for (int day = 0; day < days; ++day) advance_retention_clock(database, retention, now += kDayMs);
    while (trim(database, retention).any) continue;
  }

  size_t runs(bool with_history) { return find_runs(database, {with_history, {}, {}, 0, {.limit = 9999}}).rows.size(); }
};

}  // namespace

TEST_CASE_FIXTURE(StoredRuns, "a finding about a run is served whole, until the run's next review replaces it") {
  Finding idle{.id = "a", .kind = "idle", .scope = Scope::run, .severity = Severity::warning};
  idle.notes = {"one\ntwo", ""};
  idle.advice = {{"use fewer", {{"spark.executor.instances", "2"}}}, {"or none"}};
  idle.evidence = {
      {"cores", int64_t{1} << 60}, {"share", 0.1 + 0.2}, {"dynamic", false}, {"version", std::string("4")}};
  idle.lost_core_seconds = 12.5;
  idle.occurrences = 3;
  idle.app_name = "unnamed";
  review({idle});
  CHECK(finding_json(load_finding(database, 7, "a").value().finding) == finding_json(idle));
  for (const std::string& answer :
       {application_answer(database, {}, 7), findings_answer(database, {.search = {.limit = 9}})}) {
    CHECK(contains(answer, R"("query_key":null)"));
    CHECK(contains(answer, R"({"advice":0,"key":"spark.executor.instances","value":"2"})"));
  }
  review({{.id = "b", .kind = "driver", .scope = Scope::run}});
  CHECK(!load_finding(database, 7, "a"));
  CHECK(load_run(database, 7).value().findings.by_severity == std::array<int64_t, 3>{1, 0, 0});
}

TEST_CASE_FIXTURE(StoredRuns, "a run leaves the pages after a month, and its history after thirteen") {
  run.summary.queries = 1;
  run.summary.by_shape["abc"].completed = Workload::of_runs(1);
  review({{.id = "a", .scope = Scope::run}});
  pass_days(29);
  CHECK(runs(false) == 1);
  pass_days(2);
  CHECK(runs(false) == 0);
  pass_days(365);
  CHECK(runs(true) == 1);
  CHECK(load_shapes(database, 7).size() == 1);
  pass_days(2);
  CHECK(database.number(
            "SELECT (SELECT count(*) FROM runs) + (SELECT count(*) FROM jobs) + history_bytes FROM totals") == 0);
}

TEST_CASE_FIXTURE(StoredRuns, "in a full state, history and pages each keep their half") {
  const Retention retention{.max_bytes = 1200 * kKiB};
  const auto add_runs = [&](int count, size_t page_bytes) {
    for (int each = 0; each < count; ++each) {
      save_run(database, {.key = ++context.key}, run);
      if (page_bytes > 0) change_query(database, context.key, {.page = std::string(page_bytes, 'x')}, 0);
    }
  };
  add_runs(500, 0);
  pass_days(31, retention);
  add_runs(100, 50 * kKiB);
  pass_days(1, retention);
  CHECK(runs(true) == 600);
  CHECK(runs(false) < 25);

  add_runs(8000, 0);
  pass_days(31, retention);
  add_runs(5, 50 * kKiB);
  pass_days(1, retention);
  CHECK(runs(false) == 5);
  CHECK(database.used_bytes() <= retention.max_bytes);
}

}  // namespace sparkwatch
