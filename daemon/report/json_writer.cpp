#include "report/json_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cmath>
#include <utility>

#include "report/terminal.hpp"

namespace sparkwatch {

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name).text_ += ':';
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
  if (!std::ranges::all_of(text, is_plain))
    return raw(printable(boost::json::serialize(boost::json::string_view(text))));
  begin('"').text_ += text;
  return end('"');
}

JsonWriter& JsonWriter::value(double number) { return std::isfinite(number) ? raw(fmt::to_string(number)) : null(); }

JsonWriter& JsonWriter::raw(std::string_view json) {
  if (std::exchange(after_value_, true)) text_ += ',';
  text_ += json;
  return *this;
}

std::string JsonWriter::take() { return std::exchange(text_, {}); }

JsonWriter& JsonWriter::begin(char bracket) {
  if (std::exchange(after_value_, false)) text_ += ',';
  text_ += bracket;
  return *this;
}

JsonWriter& JsonWriter::end(char bracket) {
  text_ += bracket;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::integer(int64_t number) {
  const fmt::format_int digits(number);
  return raw({digits.data(), digits.size()});
}

}  // namespace sparkwatch
