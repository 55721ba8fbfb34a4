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

BadLine bad_line(const simdjson::simdjson_error& fault) {
  if (fault.error() == simdjson::DEPTH_ERROR) return {SkipReason::too_deep, "its plan is over 20,000 operators deep"};
  if (fault.error() == simdjson::NO_SUCH_FIELD) return {.detail = "not a Spark event, or one without its id"};
  if (fault.error() == simdjson::INCORRECT_TYPE) return {.detail = "not valid JSON, or a value has the wrong type"};
  return {.detail = "not valid JSON"};
}

}  // namespace sparkwatch::events
