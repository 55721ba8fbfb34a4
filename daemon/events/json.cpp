#include "events/json.hpp"

#include "model/text.hpp"

namespace sparkwatch::events {
namespace {

bool is_surrogate_escape(std::string_view text, std::string_view second_digits) {
  return text.size() >= 6 && text.starts_with("\\u") && (text[2] == 'd' || text[2] == 'D') &&
         second_digits.find(text[3]) != std::string_view::npos;
}

}  // namespace

std::string with_valid_text(std::string_view line) {
  std::string valid;
  while (!line.empty()) {
    const auto [bytes, code] = take_character(line);
    valid += code < 0 ? kReplacementCharacter : bytes;
  }
  // Spark cuts long strings by UTF-16 units, which can leave half of a pair.
  for (size_t at = valid.find('\\'); at != std::string::npos; at = valid.find('\\', at + 2)) {
    const std::string_view rest = std::string_view(valid).substr(at);
    if (is_surrogate_escape(rest, "89abAB") && is_surrogate_escape(rest.substr(6), "cdefCDEF")) {
      at += 6;
    } else if (is_surrogate_escape(rest, "89abcdefABCDEF")) {
      valid.replace(at, 6, "\\ufffd");
    }
  }
  valid.reserve(valid.size() + simdjson::SIMDJSON_PADDING);
  return valid;
}

std::string plan_copy(std::string_view line) {
  constexpr std::string_view kKey = R"("physicalPlanDescription":")";
  const size_t key = line.find(kKey);
  const size_t start = key == std::string_view::npos ? line.size() : key + kKey.size();
  size_t end = line.find('"', start);
  const auto is_escaped = [&](size_t quote) { return (quote - line.find_last_not_of('\\', quote - 1)) % 2 == 0; };
  while (end != std::string_view::npos && is_escaped(end)) end = line.find('"', end + 1);
  const std::string_view rest = line.substr(std::min(end, line.size()));
  std::string copy;
  copy.reserve(start + rest.size() + simdjson::SIMDJSON_PADDING);
  copy.append(line.substr(0, start)).append(rest);
  return copy;
}

BadLine bad_line(const simdjson::simdjson_error& fault) {
  if (fault.error() == simdjson::DEPTH_ERROR) return {SkipReason::too_deep, "its plan is over 20,000 operators deep"};
  if (fault.error() == simdjson::NO_SUCH_FIELD) return {.detail = "not a Spark event, or one without its id"};
  if (fault.error() == simdjson::INCORRECT_TYPE) return {.detail = "not valid JSON, or a value has the wrong type"};
  return {.detail = "not valid JSON"};
}

}  // namespace sparkwatch::events
