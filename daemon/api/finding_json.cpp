#include "api/finding_json.hpp"

#include <optional>
#include <variant>

#include "api/links.hpp"
#include "api/model_json.hpp"
#include "pipeline/acceptance.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

JsonWriter& add_finding(JsonWriter& json, const Finding& finding) {
  json.member("id", finding.id)
      .member("kind", finding.kind)
      .member("cause", unless_empty(finding.cause))
      .member("severity", name_of(finding.severity))
      .member("execution_id", finding.execution_id)
      .member("stage_ids", finding.stage_ids)
      .member("node_id", finding.node_id)
      .member("node", unless_empty(finding.node))
      .member("query", unless_empty(finding.shape))
      .member("user", finding.user)
      .member("summary", finding.summary)
      .member("notes", finding.notes);
  json.key("evidence").begin_object();
  for (const Evidence& evidence : finding.evidence) {
    std::visit([&](const auto& value) { json.key(evidence.name).value(value); }, evidence.value);
  }
  json.end_object().key("advice").begin_array();
  for (const Advice& advice : finding.advice) json.value(advice.text);
  json.end_array()
      .member("lost_seconds", finding.lost_seconds)
      .member("lost_core_seconds", finding.lost_core_seconds)
      .member("joint_lost_seconds", finding.joint_lost_seconds)
      .member("occurrences", finding.occurrences)
      .member("accepted", unless_empty(finding.accepted))
      .member("accept_yaml", acceptance_yaml(finding))
      .member("caused_by", unless_empty(finding.caused_by));
  if (finding.provisional) json.member("provisional", true);
  return json;
}

}  // namespace

std::string finding_json(const Finding& finding) {
  JsonWriter json;
  return add_finding(json.begin_object(), finding).end_object().take();
}

void write_finding(JsonWriter& json, const StoredFinding& stored, const StoredRun& run, std::string_view alert_note) {
  const Finding& finding = stored.finding;
  add_finding(json.begin_object(), finding)
      .member("application_key", key_text(stored.run_key))
      .member("query_key", stored.query_key)
      .member("application_id", run.run.id)
      .member("attempt", run.run.attempt)
      .member("application_name", clipped(run.run.name))
      .member("app_name", run.run.job.app_name())
      .member("observed_at", format_time(finding.observed_at))
      .member("alert_note", unless_empty(alert_note))
      .member("caption", unless_empty(finding.caption));
  json.key("settings").begin_array();
  for (int64_t index = 0; index < std::ssize(finding.advice); ++index) {
    for (const auto& [key, value] : finding.advice[index].settings) {
      json.begin_object().member("advice", index).member("key", key).member("value", value).end_object();
    }
  }
  json.end_array().end_object();
}

}  // namespace sparkwatch
