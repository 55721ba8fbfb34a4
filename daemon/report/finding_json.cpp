#include "report/finding_json.hpp"

#include "report/json_writer.hpp"

namespace sparkwatch {
namespace {

std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

std::string finding_json(const Finding& finding) {
  JsonWriter json;
  json.begin_object()
      .member("id", finding.id)
      .member("kind", finding.kind)
      .member("cause", unless_empty(finding.cause))
      .member("severity", name_of(finding.severity))
      .member("execution_id", finding.execution_id)
      .member("stage_ids", finding.stage_ids)
      .member("node_id", finding.node_id)
      .member("node", unless_empty(finding.node))
      .member("query", unless_empty(finding.query))
      .member("user", finding.user)
      .member("summary", finding.summary)
      .member("notes", finding.notes);
  json.key("evidence").begin_object();
  for (const Evidence& evidence : finding.evidence) {
    std::visit([&](const auto& value) { json.key(evidence.name).value(value); }, evidence.value);
  }
  json.end_object()
      .member("advice", finding.advice)
      .member("lost_seconds", finding.lost_seconds)
      .member("caused_by", unless_empty(finding.caused_by));
  if (finding.provisional) json.member("provisional", true);
  return json.end_object().take();
}

}  // namespace sparkwatch
