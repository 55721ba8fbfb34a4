#include "plan/expressions.hpp"

#include <algorithm>
#include <cctype>

namespace sparkwatch {
namespace {

int depth_change(char letter) {
  if (letter == '(' || letter == '[' || letter == '{') return 1;
  return letter == ')' || letter == ']' || letter == '}' ? -1 : 0;
}

}  // namespace

std::string_view leading_word(std::string_view text) {
  const auto end = std::ranges::find_if_not(text, [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
  });
  return {text.begin(), end};
}

Expressions split_outside_brackets(std::string_view text, std::string_view separator) {
  Expressions parts;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth = std::max(depth + depth_change(text[at]), 0);
    if (depth == 0 && at >= start && text[at] == separator.front() && text.substr(at).starts_with(separator)) {
      parts.push_back(trimmed(text.substr(start, at - start)));
      start = at + separator.size();
    }
  }
  if (const std::string_view last = trimmed(text.substr(start)); !last.empty()) parts.push_back(last);
  return parts;
}

std::string_view bracketed(std::string_view text, size_t open) {
  if (open >= text.size()) return {};
  size_t at = open + 1;
  for (int depth = 1; at < text.size(); ++at) {
    depth += depth_change(text[at]);
    if (depth == 0) break;
  }
  return text.substr(open + 1, at - open - 1);
}

Expressions list_after(std::string_view text, std::string_view label) {
  return split_outside_brackets(bracketed(text, text.find('[', text.find(label))));
}

Expressions conjuncts(std::string_view condition) {
  // Each level of nesting is one more pass over the text.
  constexpr size_t kMostTerms = 256;
  Expressions terms;
  Expressions pending{trimmed(condition)};
  while (!pending.empty()) {
    const std::string_view term = pending.back();
    pending.pop_back();
    const bool enclosed = term.starts_with('(') && bracketed(term, 0).size() + 2 == term.size();
    const std::string_view inner = enclosed ? bracketed(term, 0) : term;
    const Expressions parts = split_outside_brackets(inner, contains(inner, " && ") ? " && " : " AND ");
    if (parts.size() > 1 && terms.size() + pending.size() < kMostTerms) {
      pending.insert(pending.end(), parts.rbegin(), parts.rend());
    } else if (!term.empty()) {
      terms.push_back(term);
    }
  }
  return terms;
}

std::vector<AttributeUse> attribute_uses(std::string_view expression) {
  std::vector<AttributeUse> uses;
  for (size_t at = expression.find('#'); at != std::string_view::npos; at = expression.find('#', at + 1)) {
    size_t end = std::min(expression.find_first_not_of("0123456789", at + 1), expression.size());
    const std::string_view id = expression.substr(at + 1, end - at - 1);
    if (end < expression.size() && expression[end] == 'L') ++end;
    // In `lot #2#7` and `lot #2 price#7`, the first is a part of the name.
    const std::string_view rest = expression.substr(end);
    const bool is_before_word = rest.size() > 1 && rest[0] == ' ' && !rest.starts_with(" as ") &&
                                (std::islower(static_cast<unsigned char>(rest[1])) != 0 || rest[1] == '(');
    const bool is_in_name = rest.starts_with('#') || (at > 0 && expression[at - 1] == ' ' && is_before_word);
    if (!id.empty() && !is_in_name) uses.push_back({.hash_at = at, .end = end, .id = id});
  }
  return uses;
}

Expressions attribute_list(std::string_view text) {
  const std::string_view list = bracketed(text, text.find('['));
  Expressions attributes;
  size_t start = 0;
  for (const AttributeUse& use : attribute_uses(list)) {
    const char next = use.end < list.size() ? list[use.end] : ']';
    if (next != ',' && next != ']') continue;
    attributes.push_back(trimmed(list.substr(start, use.end - start)));
    if (next == ']') break;
    start = use.end + 1;
  }
  return attributes;
}

std::string without_ids(std::string_view expression) {
  std::string plain;
  size_t from = 0;
  for (const AttributeUse& use : attribute_uses(expression)) {
    plain.append(expression.substr(from, use.hash_at - from));
    from = use.end;
  }
  return plain.append(expression.substr(from));
}

}  // namespace sparkwatch
