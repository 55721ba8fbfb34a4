#pragma once

#include <simdjson.h>

#include <algorithm>
#include <limits>
#include <string>
#include <string_view>

#include "events/events.hpp"

// What this folder's decoders share. They take keys in any order, pass over the ones they do not know, and throw
// simdjson_error at anything malformed.
namespace sparkwatch::events {

using Object = simdjson::ondemand::object;
using Value = simdjson::ondemand::value;
using Key = simdjson::ondemand::raw_json_string;

// Calls `visit(key, value)` for each field.
template <typename Visit>
void each_field(Object object, Visit visit) {
  for (simdjson::ondemand::field field : object) visit(field.key(), field.value());
}

// The same for a nested object, which may be null.
template <typename Visit>
void each_field(Value& value, Visit visit) {
  if (!value.is_null()) each_field(Object(value.get_object()), visit);
}

// Null reads as zero.
inline int64_t integer(Value& value) {
  int64_t number = 0;
  const simdjson::error_code error = value.get_int64().get(number);
  if (error != simdjson::SUCCESS && !value.is_null()) throw simdjson::simdjson_error(error);
  return number;
}

// Times and amounts are kept within bounds that no real log nears, so that sums over a stage cannot overflow.
inline int64_t amount(Value& value) { return std::clamp<int64_t>(integer(value), 0, int64_t{1} << 42); }
inline Timestamp timestamp(Value& value) { return std::clamp<int64_t>(integer(value), 0, int64_t{1} << 44); }
inline int32_t narrow(int64_t number) {
  return static_cast<int32_t>(std::clamp<int64_t>(number, 0, std::numeric_limits<int32_t>::max()));
}

// Null reads as empty. The view lasts until the next line is parsed.
inline std::string_view text(Value& value) { return value.is_null() ? std::string_view() : value.get_string().value(); }

// Calls `visit(key, value)` for each field of the one object that the line holds.
template <typename Visit>
void parse(simdjson::ondemand::parser& parser, std::string_view padded_line, Visit visit) {
  simdjson::ondemand::document document = parser.iterate(padded_line, padded_line.size() + simdjson::SIMDJSON_PADDING);
  each_field(Object(document.get_object()), visit);
  if (document.current_location().error() == simdjson::SUCCESS)
    throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
}

// The line with U+FFFD for what is not Unicode, in its bytes or in its escapes, and with the parser's padding reserved.
std::string with_valid_text(std::string_view line);

// Runs `read` on the line, and again on a mended copy if it fails on text that is not Unicode.
template <typename Read>
auto with_text_repair(std::string_view padded_line, Read read) {
  try {
    return read(padded_line);
  } catch (const simdjson::simdjson_error& fault) {
    if (fault.error() != simdjson::UTF8_ERROR && fault.error() != simdjson::STRING_ERROR) throw;
    return read(with_valid_text(padded_line));
  }
}

// A copy that can be parsed later, without the plan's printed form, which is most of the line and has no figures.
std::string plan_copy(std::string_view line);

BadLine bad_line(const simdjson::simdjson_error& fault);

}  // namespace sparkwatch::events
