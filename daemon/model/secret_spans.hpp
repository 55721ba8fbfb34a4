#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

// Where the credentials are in a piece of text. Text can be cut off anywhere, so a value without an end runs to the
// end of the text. Time is linear in the text's length.
namespace sparkwatch {

struct TextSpan {
  size_t begin = 0;
  size_t end = 0;
};

// By the standard rules, in no order and perhaps overlapping.
std::vector<TextSpan> secret_spans(std::string_view text);

bool is_secret_name(std::string_view name);

// The whole option name, such as `fs.s3a.secret.key`, that `part` lies in.
TextSpan name_around(std::string_view text, TextSpan part);

// The value that the text gives to the option `name`, if it gives one.
std::optional<TextSpan> value_of_option(std::string_view text, TextSpan name);

}  // namespace sparkwatch
