#include "app/findings_api.hpp"

#include <fmt/format.h>

#include <charconv>

#include "app/user_input.hpp"
#include "detectors/detector.hpp"
#include "report/json_writer.hpp"
#include "report/time_text.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kMaxLimit = 1000;
constexpr const char* kJson = "application/json";

std::optional<int64_t> whole_number(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

FindingCursor read_cursor(std::string_view text) {
  const size_t split = text.find('_');
  const auto observed_at = whole_number(text.substr(0, split));
  const auto sequence = whole_number(text.substr(split + 1));
  if (split == std::string_view::npos || !observed_at || !sequence) {
    throw UsageError("`cursor` must be the `next_cursor` of an earlier page");
  }
  return {*observed_at, *sequence};
}

void read_parameter(FindingFilter& filter, const std::string& name, const std::string& value) {
  if (name == "application_id") {
    filter.application_id = value;
  } else if (name == "app_name") {
    filter.app_name = value;
  } else if (name == "kind") {
    if (detector_for(value) == nullptr) throw UsageError("unknown `kind`; `sparkwatch explain` lists them");
    filter.kind = value;
  } else if (name == "min_severity") {
    const auto severity = severity_named(value);
    if (!severity) throw UsageError("`min_severity` must be info, warning or critical");
    filter.min_severity = *severity;
  } else if (name == "limit") {
    const int64_t limit = whole_number(value).value_or(0);
    if (limit < 1 || limit > kMaxLimit) throw UsageError(fmt::format("`limit` must be from 1 to {}", kMaxLimit));
    filter.limit = static_cast<size_t>(limit);
  } else if (name == "cursor") {
    filter.after = read_cursor(value);
  } else {
    throw UsageError(fmt::format(
        "unknown parameter `{}`; there are application_id, app_name, kind, min_severity, limit and cursor", name));
  }
}

std::string page_json(const FindingPage& page) {
  JsonWriter json;
  json.begin_object().key("findings").begin_array();
  for (const auto& [entry, observed_at] : page.findings) {
    json.begin_object()
        .member("application_id", entry.application_id)
        .member("attempt", entry.attempt)
        .member("application_name", entry.application_name)
        .member("app_name", entry.app_name)
        .member("observed_at", format_time(observed_at))
        .raw(std::string_view(entry.json).substr(1));  // the finding's own members, and the closing brace
  }
  std::optional<std::string> next;
  if (page.next) next = fmt::format("{}_{}", page.next->observed_at, page.next->sequence);
  return json.end_array().member("next_cursor", next).end_object().take() + "\n";
}

Response failure(int status, std::string_view message) {
  return {status, kJson, JsonWriter().begin_object().member("error", message).end_object().take() + "\n"};
}

Response unavailable() { return failure(503, "the state cannot be read; the daemon's log says why"); }

}  // namespace

Response list_findings(DaemonState* state, const Request& request) try {
  FindingFilter filter;
  for (const auto& [name, value] : request.query) read_parameter(filter, name, value);
  if (state == nullptr) return unavailable();
  return {.content_type = kJson, .body = page_json(state->findings(filter))};
} catch (const UsageError& error) {
  return failure(400, error.what());
} catch (const StateError&) {
  return unavailable();
}

}  // namespace sparkwatch
