#include "api/page_json.hpp"

#include <algorithm>
#include <cmath>

#include "api/model_json.hpp"
#include "model/units.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kTimelineBytes = 512 * kKiB;
constexpr std::array kEachSeverity{Severity::info, Severity::warning, Severity::critical};

double lost_seconds(const FindingTotals& totals) { return static_cast<double>(totals.lost_ms) / kSecondMs; }

void write_application(JsonWriter& json, const ApplicationRow& run) {
  json.begin_object().raw(run.members).member("lost_seconds", lost_seconds(run.findings));
  json.key("finding_counts").begin_object();
  for (const Severity each : kEachSeverity) json.key(name_of(each)).value(run.findings.counts.exactly(each));
  json.end_object().end_object();
}

void write_listed(JsonWriter& json, const ListedQuery& query) {
  std::optional<std::string_view> worst;
  for (const Severity each : kEachSeverity) {
    if (query.findings.counts.exactly(each) > 0) worst = name_of(each);
  }
  json.begin_object()
      .raw(query.row.members)
      .member("lost_seconds", lost_seconds(query.findings))
      .member("severity", worst)
      .member("finding_count", query.findings.counts.at_least(Severity::info))
      .member("kept", query.kept)
      .end_object();
}

JsonWriter& add_findings(JsonWriter& json, std::span<const std::string> findings) {
  json.key("findings").begin_array();
  for (const std::string& finding : findings) json.raw(finding);
  return json.end_array();
}

JsonWriter begin_answer(const ApplicationRow& run, std::span<const std::string> findings) {
  JsonWriter json;
  write_application(json.begin_object().key("application"), run);
  add_findings(json, findings);
  return json;
}

}  // namespace

void FindingTotals::add(Severity severity, bool is_root, int64_t its_lost_ms) {
  ++counts.by_severity.at(static_cast<size_t>(severity));
  if (is_root) lost_ms += std::max<int64_t>(its_lost_ms, 0);
}

int64_t lost_ms_of(std::optional<double> lost_seconds) {
  return lost_seconds ? std::llround(*lost_seconds * kSecondMs) : -1;
}

std::string clipped(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  const auto continues_character = [](char byte) { return (static_cast<uint8_t>(byte) & 0xC0U) == 0x80U; };
  while (most_bytes > 0 && continues_character(text[most_bytes])) --most_bytes;
  return std::string(text.substr(0, most_bytes)) + "…";
}

std::string application_members(const PageContext& context, int64_t query_count) {
  const Run& run = context.run;
  JsonWriter json;
  return add_run_members(json.member("key", key_text(context.key)), run)
      .member("app_name", context.app_name)
      .member("status", name_of(run.status))
      .member("started_at", format_time(run.started_at))
      .member("duration_ms", std::max<int64_t>(run.latest_event_at - run.started_at, 0))
      .member("query_count", query_count)
      .member("gaps", run.gaps)
      .member("history_url", context.history().run())
      .take();
}

std::string findings_answer(std::span<const std::string> findings, const std::optional<std::string>& next_cursor) {
  JsonWriter json;
  return add_findings(json.begin_object(), findings).member("next_cursor", next_cursor).end_object().take();
}

std::string applications_answer(std::span<const ApplicationRow> applications,
                                const std::optional<std::string>& next_cursor) {
  JsonWriter json;
  json.begin_object().key("applications").begin_array();
  for (const ApplicationRow& run : applications) write_application(json, run);
  return json.end_array().member("next_cursor", next_cursor).end_object().take();
}

std::string application_answer(const ApplicationRow& run, std::span<const std::string> findings,
                               std::vector<ListedQuery> queries) {
  std::ranges::sort(queries, {},
                    [](const ListedQuery& each) { return std::pair(-each.row.duration_ms, each.row.key); });
  JsonWriter json = begin_answer(run, findings);
  json.key("queries").begin_array();
  for (const ListedQuery& query : queries) write_listed(json, query);
  json.end_array().key("stages").begin_array();
  size_t bytes = 0;
  for (const ListedQuery& query : queries) {
    bytes += query.row.stages.size();
    if (bytes > kTimelineBytes) break;
    if (!query.row.stages.empty()) json.raw(query.row.stages);
  }
  return json.end_array().end_object().take();
}

std::string query_answer(const ApplicationRow& run, std::span<const std::string> findings, std::string_view row_members,
                         std::string_view page_members) {
  return begin_answer(run, findings).raw(row_members).raw(page_members).end_object().take();
}

}  // namespace sparkwatch
