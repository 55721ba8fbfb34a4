#include "store/masking.hpp"

#include <sqlite3.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <exception>
#include <string>
#include <string_view>

#include "model/redaction.hpp"
#include "store/query_table.hpp"

namespace sparkwatch {
namespace {

// Only strings that change are written anew, so numbers keep every digit and a part of a document will do.
std::string masked_json(std::string_view json) {
  std::string result;
  for (size_t open = json.find('"'); open != std::string_view::npos; open = json.find('"')) {
    size_t close = open + 1;
    while (close < json.size() && json[close] != '"') close += json[close] == '\\' ? 2 : 1;
    result += json.substr(0, open);
    const std::string_view literal = json.substr(open, close + 1 - open);
    json.remove_prefix(open + literal.size());
    if (json.starts_with(':') || result.ends_with("_url\":")) {
      result += literal;
      continue;
    }
    const std::string text(boost::json::parse(literal).as_string());
    const std::string masked = redacted(text);
    result += masked == text ? literal : std::string_view(boost::json::serialize(boost::json::string_view(masked)));
  }
  return result.append(json);
}

std::string masked_page(std::string_view bytes) { return compressed_page(masked_json(decompressed_page(bytes))); }

template <std::string (*mask)(std::string_view)>
void call_mask(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) try {
  sqlite3_value* given = *arguments;
  const int type = sqlite3_value_type(given);
  if (type != SQLITE_TEXT && type != SQLITE_BLOB) return sqlite3_result_value(call, given);
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(given));
  const std::string result = mask({bytes, static_cast<size_t>(sqlite3_value_bytes(given))});
  if (type == SQLITE_BLOB) return sqlite3_result_blob64(call, result.data(), result.size(), SQLITE_TRANSIENT);
  sqlite3_result_text64(call, result.data(), result.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
} catch (const std::exception&) {
  sqlite3_result_error_code(call, SQLITE_CORRUPT);
}

}  // namespace

void add_masking_functions(SQLite::Database& connection) {
  connection.createFunction("masked", 1, true, nullptr, call_mask<redacted>);
  connection.createFunction("masked_json", 1, true, nullptr, call_mask<masked_json>);
  connection.createFunction("masked_page", 1, true, nullptr, call_mask<masked_page>);
}

}  // namespace sparkwatch
