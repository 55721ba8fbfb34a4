#include "api/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "api/account_json.hpp"
#include "api/finding_json.hpp"
#include "api/links.hpp"
#include "api/model_json.hpp"
#include "api/query_json.hpp"
#include "model/units.hpp"
#include "store/fleet.hpp"
#include "text/alert_note.hpp"
#include "text/time_text.hpp"
#include "text/verdict.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMostTimelineStages = 3000;
constexpr std::array kEachSeverity{Severity::info, Severity::warning, Severity::critical};

constexpr const char* kExpired =
    "This link has expired: what it pointed to is no longer in sparkwatch's state, which keeps only so much for so "
    "long. `sparkwatch analyze --format html` on the event log gives the same pages.";

template <typename Row>
Row unless_expired(std::optional<Row> row) {
  if (!row) throw NotKept(kExpired);
  return std::move(*row);
}

double in_seconds(int64_t ms) { return static_cast<double>(ms) / kSecondMs; }

JsonWriter& add_run(JsonWriter& json, const StoredRun& stored, bool with_account = false) {
  const Run& run = stored.run;
  add_run_members(json.member("key", key_text(stored.entry.key)), run)
      .member("app_name", run.job.app_name())
      .member("job_key", key_text(job_key(run.job)))
      .member("status", name_of(run.status))
      .member("started_at", format_time(run.started_at))
      .member("duration_ms", std::max<int64_t>(run.duration_ms(), 0))
      .member("query_count", stored.entry.query_count)
      .member("gaps", run.gaps)
      .member("history_url", stored.entry.history_url);
  if (with_account) {
    add_account(json, run.account).member("mostly_idle", was_mostly_idle(run));
  } else {
    json.member("lost_seconds", in_seconds(run.account.lost_ms))
        .member("lost_core_seconds", in_seconds(run.account.lost_core_ms));
  }
  json.key("labels").begin_object();
  for (const auto& [name, value] : run.job.all) {
    if (name != "app_name") json.key(name).value(value);
  }
  json.end_object();
  json.key("finding_counts").begin_object();
  for (const Severity each : kEachSeverity) json.key(name_of(each)).value(stored.findings.exactly(each));
  return json.end_object();
}

JsonWriter& add_totals(JsonWriter& json, const MeasureTotals& totals) {
  json.key("totals").begin_object();
  for (size_t each = 0; each < totals.size(); ++each) json.key(kMeasures.at(each).key).value(totals.at(each));
  return json.end_object();
}

StoredRun listed_run(Database& database, uint64_t key) {
  StoredRun run = unless_expired(load_run(database, key));
  if (!run.listed) throw NotKept(kExpired);
  return run;
}

JsonWriter& add_query_row(JsonWriter& json, const QueryRow& row) {
  return json.member("key", row.key)
      .member("id", row.id)
      .member("job_id", row.job_id)
      .member("batch", row.batch)
      .member("description", row.description)
      .member("status", name_of(row.status))
      .member("start_ms", row.start_ms)
      .member("duration_ms", row.duration_ms)
      .member("shuffle_bytes", row.shuffle_bytes)
      .member("spill_bytes", row.spill_bytes);
}

void write_listed(JsonWriter& json, const StoredQuery& query) {
  std::optional<std::string_view> worst;
  for (const Severity each : kEachSeverity) {
    if (query.findings.exactly(each) > 0) worst = name_of(each);
  }
  add_query_row(json.begin_object(), query.row)
      .member("lost_seconds", in_seconds(query.lost_ms))
      .member("severity", worst)
      .member("finding_count", query.findings.at_least(Severity::info))
      .member("kept", query.has_page)
      .end_object();
}

JsonWriter begin_answer(const StoredRun& run, const std::vector<StoredFinding>& findings, const NotificationRule& rule,
                        bool with_account) {
  JsonWriter json;
  add_run(json.begin_object().key("application").begin_object(), run, with_account).end_object();
  json.key("findings").begin_array();
  for (const StoredFinding& finding : findings) write_finding(json, finding, run, alert_note(rule, finding.finding));
  json.end_array();
  return json;
}

std::string end_list(JsonWriter& json, const std::optional<Cursor>& next) {
  return json.end_array()
      .member("next_cursor", next ? std::optional(cursor_text(*next)) : std::nullopt)
      .end_object()
      .take();
}

}  // namespace

std::string cursor_text(const Cursor& cursor) {
  return fmt::format("{}_{}_{}", cursor.group, cursor.value, cursor.row);
}

std::string findings_answer(Database& database, const FindingFilter& filter) {
  const Found<StoredFinding> found = find_findings(database, filter);
  std::map<uint64_t, StoredRun> runs;
  JsonWriter json;
  json.begin_object().key("findings").begin_array();
  for (const StoredFinding& finding : found.rows) {
    const auto [run, is_new] = runs.try_emplace(finding.run_key);
    if (is_new) run->second = unless_expired(load_run(database, finding.run_key));
    write_finding(json, finding, run->second);
  }
  return end_list(json, found.next);
}

std::string applications_answer(Database& database, const RunFilter& filter) {
  const Found<StoredRun> found = find_runs(database, filter);
  JsonWriter json;
  json.begin_object().key("applications").begin_array();
  for (const StoredRun& run : found.rows) add_run(json.begin_object(), run).end_object();
  return end_list(json, found.next);
}

std::string runs_answer(Database& database, const RunFilter& filter) {
  const Found<StoredRun> found = find_runs(database, filter);
  JsonWriter json;
  json.begin_object().key("runs").begin_array();
  for (const StoredRun& stored : found.rows) {
    add_run(json.begin_object(), stored)
        .member("kept", stored.listed)
        .member("allocated_core_seconds", in_seconds(stored.run.account.allocated_core_ms))
        .member("busy_core_seconds", in_seconds(stored.run.account.busy_core_ms));
    add_totals(json, stored.totals).key("shapes").begin_array();
    for (const ShapeRow& row : load_shapes(database, stored.entry.key)) {
      json.begin_object().member("query", row.shape).member("completed", row.completed).member("failed", row.failed);
      add_totals(json, row.totals).end_object();
    }
    json.end_array().end_object();
  }
  return end_list(json, found.next);
}

std::string application_answer(Database& database, const NotificationRule& rule, uint64_t run_key) {
  const StoredRun run = listed_run(database, run_key);
  const std::vector<StoredFinding> findings = load_worst_findings(database, run_key, std::nullopt, kMostListed);
  std::set<int64_t> keys;
  for (const int64_t key : load_slowest_keys(database, run_key, kMostListed)) keys.insert(key);
  for (const StoredFinding& finding : findings) {
    if (finding.query_key) keys.insert(*finding.query_key);
  }
  std::vector<StoredQuery> queries;
  for (const int64_t key : keys) {
    if (auto query = load_query(database, run_key, key)) queries.push_back(std::move(*query));
  }
  std::ranges::stable_sort(queries, std::greater(), [](const StoredQuery& query) { return query.row.duration_ms; });

  JsonWriter json = begin_answer(run, findings, rule, true);
  const std::string charts = load_charts(database, run_key);
  json.key("charts").raw(charts.empty() ? "null" : charts).key("queries").begin_array();
  for (const StoredQuery& query : queries) write_listed(json, query);
  json.end_array().key("stages").begin_array();
  for (size_t count = 0; const StoredQuery& query : queries) {
    const std::vector<StageRow> stages = load_stages(database, run_key, query.row.key);
    count += stages.size();
    if (count > kMostTimelineStages) break;
    for (const StageRow& stage : stages) {
      json.begin_object().member("id", stage.id).member("attempt", stage.attempt);
      add_stage_row(json, query.row.key, stage).end_object();
    }
  }
  return json.end_array().end_object().take();
}

std::string query_answer(Database& database, const NotificationRule& rule, uint64_t run_key, int64_t key,
                         const std::string& finding_id) {
  const StoredRun run = listed_run(database, run_key);
  const std::optional<StoredFinding> named = load_finding(database, run_key, finding_id);
  if (named) key = named->query_key.value_or(key);
  const StoredQuery query = unless_expired(load_query(database, run_key, key));
  const std::string page = load_page(database, run_key, key);
  if (page.empty()) {
    throw NotKept("This query's plan is not kept, since it has no finding and is not among its application's slowest.");
  }
  std::vector<StoredFinding> findings = load_worst_findings(database, run_key, key, kMostListed);
  // A stream's finding is kept on the batch that showed it to recur, and may speak of an earlier one.
  if (query.row.batch) {
    std::ranges::copy_if(load_worst_findings(database, run_key, std::nullopt, kMostListed),
                         std::back_inserter(findings), [&](const StoredFinding& each) {
                           return each.query_key != key && query.row.id && each.finding.execution_id == query.row.id;
                         });
  }
  const auto is_named = [&](const StoredFinding& each) { return each.finding.id == finding_id; };
  if (named && std::ranges::none_of(findings, is_named)) findings.push_back(*named);
  JsonWriter json = begin_answer(run, findings, rule, false);
  return add_query_row(json, query.row).raw(page).end_object().take();
}

}  // namespace sparkwatch
