#include "api/finding_json.hpp"

#include <algorithm>
#include <cctype>

#include "api/json_writer.hpp"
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
  json.end_array().member("lost_seconds", finding.lost_seconds).member("caused_by", unless_empty(finding.caused_by));
  if (finding.provisional) json.member("provisional", true);
  return json;
}

// Advice spells each as `key=value`, backticks included.
void write_settings(JsonWriter& json, std::string_view advice, int64_t index) {
  constexpr std::string_view kOpening = "`spark.";
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '.' || byte == '-' || byte == '=';
  };
  for (size_t open = advice.find(kOpening); open != std::string_view::npos; open = advice.find(kOpening)) {
    advice.remove_prefix(open + 1);
    const std::string_view setting = advice.substr(0, advice.find('`'));
    const size_t equals = setting.find('=');
    if (equals == std::string_view::npos || !std::ranges::all_of(setting, is_plain)) continue;
    json.begin_object()
        .member("advice", index)
        .member("key", setting.substr(0, equals))
        .member("value", setting.substr(equals + 1))
        .end_object();
  }
}

}  // namespace

std::string finding_json(const Finding& finding) {
  JsonWriter json;
  return add_finding(json.begin_object(), finding).end_object().take();
}

std::string finding_json(const Finding& finding, const PageContext& context, int64_t query_key, Timestamp observed_at) {
  JsonWriter json;
  add_finding(json.begin_object(), finding)
      .member("application_key", key_text(context.key))
      .member("query_key", query_key)
      .member("application_id", context.run.id)
      .member("attempt", context.run.attempt)
      .member("application_name", clipped(context.run.name))
      .member("app_name", context.app_name)
      .member("observed_at", format_time(observed_at))
      .member("caption", unless_empty(finding.caption));
  json.key("settings").begin_array();
  for (int64_t index = 0; index < std::ssize(finding.advice); ++index)
    write_settings(json, finding.advice[index].text, index);
  return json.end_array().end_object().take();
}

}  // namespace sparkwatch
