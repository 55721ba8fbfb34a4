#include "mcp/run_explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "api/run_verdict.hpp"
#include "model/text.hpp"
#include "store/query_table.hpp"
#include "text/finding_text.hpp"
#include "text/run_text.hpp"
#include "text/table.hpp"
#include "text/time_text.hpp"
#include "text/verdict.hpp"

namespace sparkwatch::mcp {
namespace {

constexpr size_t kMostRows = 5;

std::string account_and_findings(Database& database, const StoredRun& stored) {
  const std::vector<StoredFinding> findings = load_worst_findings(database, stored.entry.key, std::nullopt, kMostRows);
  std::vector<Headline> roots;
  std::string text;
  for (const StoredFinding& each : findings) {
    const Finding& finding = each.finding;
    text += "\n" + finding_text(finding, stored.run, {}, {});
    if (!finding.caused_by.empty() || finding.intended) continue;
    roots.push_back(
        {finding.kind, finding.summary, finding.lost_seconds.value_or(0), finding.lost_core_seconds.value_or(0)});
  }
  const int64_t more = stored.findings.at_least(Severity::info) - std::ssize(findings);
  if (more > 0) text += fmt::format("\nAnd {}.\n", counted(more, "lesser finding"));
  return verdict_text(stored.run, roots, {}) + text;
}

Table slowest_queries(Database& database, uint64_t run_key) {
  Table table{{{"Query", true}, {"Outcome"}, {"Shuffle", true}, {"Findings", true}, {"Description"}}};
  for (const int64_t key : load_slowest_keys(database, run_key, kMostRows)) {
    const StoredQuery query = load_query(database, run_key, key).value();
    table.rows.push_back({std::to_string(key), outcome_text(query.row.status, query.row.duration_ms),
                          format_bytes(query.row.shuffle_bytes), format_count(query.findings.at_least(Severity::info)),
                          clipped(query.row.description, 100)});
  }
  return table;
}

Table runs_before(Database& database, const Run& run) {
  Table table{{{"Run"}, {"Started"}, {"Outcome"}}};
  for (const StoredRun& each : earlier_runs(database, run)) {
    if (table.rows.size() == kMostRows) break;
    table.rows.push_back({clipped(each.run.id, 100), format_time(each.run.started_at),
                          outcome_text(each.run.status, each.run.duration_ms())});
  }
  return table;
}

std::string titled(std::string_view title, const Table& table) {
  return table.rows.empty() ? "" : fmt::format("\n{}:\n{}", title, table.text({}));
}

}  // namespace

std::vector<StoredRun> earlier_runs(Database& database, const Run& run) {
  const Search before{.after = {.value = run.started_at, .row = INT64_MIN}, .limit = 50};
  auto runs = find_runs(database, {.with_history = true, .app_name = run.job.app_name(), .search = before}).rows;
  std::erase_if(runs, [&](const StoredRun& each) { return each.run.job != run.job; });
  return runs;
}

std::string run_explanation(Database& database, const StoredRun& stored) {
  const Run& run = stored.run;
  const ApplicationVerdict verdict = judge_application(database, run.id, Severity::warning);
  return fmt::format("Job {}, started {}: {}\nVerdict: {}. {}\n", printable(run.job.app_name()),
                     format_time(run.started_at), clipped(run_facts(run, false)), name_of(verdict.outcome),
                     printable(verdict.summary)) +
         account_and_findings(database, stored) +
         titled("Slowest queries", slowest_queries(database, stored.entry.key)) +
         titled("Earlier runs", runs_before(database, run));
}

}  // namespace sparkwatch::mcp
