#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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
    begin('"').put({name, Size - 1}).put("\":");
    return value(content);
  }

  // A value that is JSON already.
  JsonWriter& raw(std::string_view json) {
    if (std::exchange(after_value_, true)) put(",");
    return put(json);
  }

  // Hands over what has been written so far; writing can go on from there.
  std::string take();

 private:
  JsonWriter& begin(char bracket) {
    if (std::exchange(after_value_, false)) put(",");
    return put({&bracket, 1});
  }
  JsonWriter& end(char bracket) {
    after_value_ = true;
    return put({&bracket, 1});
  }
  JsonWriter& integer(int64_t number);

  // A report is millions of short pieces, and std::string::append is a call for each.
  [[gnu::always_inline]] JsonWriter& put(std::string_view piece) {
    if (text_.size() - size_ < piece.size()) grow(piece.size());
    std::ranges::copy(piece, text_.data() + size_);
    size_ += piece.size();
    return *this;
  }

  void grow(size_t more);

  std::string text_;  // written as far as `size_`
  size_t size_ = 0;
  bool after_value_ = false;
};

}  // namespace sparkwatch
