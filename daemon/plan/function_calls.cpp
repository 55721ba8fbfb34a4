#include "plan/function_calls.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "plan/operators.hpp"

namespace sparkwatch {
namespace {

bool is_cheap_function(std::string_view name) {
  constexpr auto kCheap = std::to_array<std::string_view>(
      {"isnotnull", "isnull", "cast", "ansi_cast", "coalesce", "if", "might_contain", "xxhash64", "UnscaledValue",
       "MakeDecimal", "CheckOverflow", "promote_precision", "knownfloatingpointnormalized", "normalizenanandzero"});
  return name.empty() || name.starts_with("partial_") || std::ranges::count(kCheap, name) > 0;
}

}  // namespace

Expressions costly_calls(std::string_view expression) {
  const auto is_in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  Expressions calls;
  for (size_t open = expression.find('('); open != std::string_view::npos; open = expression.find('(', open + 1)) {
    size_t start = open;
    while (start > 0 && is_in_name(expression[start - 1])) --start;
    if (is_cheap_function(expression.substr(start, open - start))) continue;
    const std::string_view arguments = bracketed(expression, open);
    open += arguments.size() + 1;
    if (contains(arguments, "#")) calls.push_back(expression.substr(start, open + 1 - start));
  }
  return calls;
}

Expressions costly_calls(const Node& node) {
  if (node.role == Role::python) {
    // With the id that follows each call, which tells one lambda from another.
    return contains(node.name, "EvalPython") ? read_list(node) : Expressions{read_arguments(node)};
  }
  if (node.role == Role::project || node.role == Role::filter) return costly_calls(read_arguments(node));
  if (node.role != Role::aggregate || !contains(node.text, "partial_")) return {};
  return costly_calls(std::string_view(node.text).substr(node.text.find("partial_")));
}

}  // namespace sparkwatch
