#include "api/json_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <charconv>
#include <cmath>
#include <utility>

#include "text/terminal.hpp"

namespace sparkwatch {

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name).put(":");
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
  if (!std::ranges::all_of(text, is_plain))
    return raw(printable(boost::json::serialize(boost::json::string_view(text))));
  return begin('"').put(text).end('"');
}

JsonWriter& JsonWriter::value(double number) { return std::isfinite(number) ? raw(fmt::to_string(number)) : null(); }

void JsonWriter::grow(size_t more) {
  constexpr size_t kLeastRoom = 256;
  text_.resize(std::max(size_ + more + kLeastRoom, 2 * size_));
}

std::string JsonWriter::take() { return text_.substr(0, std::exchange(size_, 0)); }

JsonWriter& JsonWriter::integer(int64_t number) {
  constexpr size_t kLongest = 20;
  raw("");
  if (text_.size() - size_ < kLongest) grow(kLongest);
  char* const digits = text_.data() + size_;
  size_ += std::to_chars(digits, digits + kLongest, number).ptr - digits;
  return *this;
}

}  // namespace sparkwatch
