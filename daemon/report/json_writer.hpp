#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sparkwatch {

// Writes JSON as it goes, without building a document. It places the commas; the caller balances the brackets.
class JsonWriter {
 public:
  JsonWriter& begin_object() { return begin('{'); }
  JsonWriter& end_object() { return end('}'); }
  JsonWriter& begin_array() { return begin('['); }
  JsonWriter& end_array() { return end(']'); }

  JsonWriter& key(std::string_view name);

  JsonWriter& null() { return raw("null"); }
  JsonWriter& value(std::string_view text);
  JsonWriter& value(double number);  // null if it is not finite
  JsonWriter& value(std::same_as<bool> auto truth) { return raw(truth ? "true" : "false"); }
  JsonWriter& value(std::signed_integral auto number) { return integer(number); }

  template <typename Value>
  JsonWriter& value(const std::optional<Value>& maybe) {
    return maybe ? value(*maybe) : null();
  }

  template <typename Value>
  JsonWriter& value(const std::vector<Value>& values) {
    begin_array();
    for (const Value& each : values) value(each);
    return end_array();
  }

  // `name` is written as it is, so it must be a literal that needs no escaping.
  template <size_t Size>
  JsonWriter& member(const char (&name)[Size], const auto& content) {
    begin('"').text_.append(name, Size - 1).append("\":");
    return value(content);
  }

  // A value that is JSON already.
  JsonWriter& raw(std::string_view json);

  // Hands over what has been written so far; writing can go on from there.
  std::string take();

 private:
  JsonWriter& begin(char bracket);
  JsonWriter& end(char bracket);
  JsonWriter& integer(int64_t number);

  std::string text_;
  bool after_value_ = false;
};

}  // namespace sparkwatch
