#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/text.hpp"

// Spark prints expressions with unquoted literals and cuts them at any point, so nothing here can count on balanced
// brackets. What cannot be split comes back whole.
namespace sparkwatch {

using Expressions = std::vector<std::string_view>;

// The letters and digits that the text starts with.
std::string_view leading_word(std::string_view text);

// Splits at separators that lie outside all brackets.
Expressions split_outside_brackets(std::string_view text, std::string_view separator = ",");

// What lies between the bracket at `open` and its partner, or the end of the text.
std::string_view bracketed(std::string_view text, size_t open);

// The items of the first `[...]` after `label`.
Expressions list_after(std::string_view text, std::string_view label = "");

// The terms that a condition joins with AND.
Expressions conjuncts(std::string_view condition);

// A mention of an attribute: `name#12L`.
struct AttributeUse {
  size_t hash_at = 0;
  size_t end = 0;
  std::string_view id;
};
std::vector<AttributeUse> attribute_uses(std::string_view expression);

// The items of the first `[...]`, which are attributes and nothing else. Their names can hold commas and brackets.
Expressions attribute_list(std::string_view text);

// The expression as people wrote it, without `#123L` suffixes.
std::string without_ids(std::string_view expression);

}  // namespace sparkwatch
