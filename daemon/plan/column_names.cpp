#include "plan/column_names.hpp"

#include <algorithm>
#include <cctype>

#include "plan/operators.hpp"

namespace sparkwatch {
namespace {

// A file's columns can be called anything, but brackets and commas mean that a list was split wrongly.
bool is_stored_name(std::string_view name) {
  constexpr size_t kLongest = 128;
  return !name.empty() && name.size() <= kLongest && name.find_first_of("()[],#") == std::string_view::npos;
}

// Spark names an unnamed expression after its whole text, literals and all, so a computed column must be an identifier.
bool is_plain_name(std::string_view name) {
  return is_stored_name(name) && std::ranges::all_of(name, [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '_' || letter > 127;
         });
}

// Made up by the planner for an expression that a window or an aggregate uses.
bool is_generated(std::string_view name) {
  return name.starts_with("_groupingexpression") || name.starts_with("_extract_") || name.starts_with("_common_expr") ||
         (name.starts_with("_w") && name.find_first_not_of("0123456789", 2) == std::string_view::npos);
}

// `customer_id#3L`, perhaps with a sort direction, and nothing more.
std::string_view bare_attribute(std::string_view item) {
  const std::vector<AttributeUse> uses = attribute_uses(item);
  if (uses.size() != 1) return {};
  const std::string_view after = item.substr(uses.front().end);
  const std::string_view name = item.substr(0, uses.front().hash_at);
  const bool alone = after.empty() || after.starts_with(" ASC ") || after.starts_with(" DESC ");
  return alone && is_plain_name(name) ? name : std::string_view();
}

}  // namespace

ColumnNames::ColumnNames(const Plan& plan) {
  // Children first, so that an attribute is defined where it is born.
  for (NodeIndex index = plan.size() - 1; index >= 0; --index) {
    const Node& node = plan[index];
    const bool reads = node.role == Role::scan || node.role == Role::cache_scan;
    if (!reads && node.role != Role::project && node.role != Role::aggregate) continue;
    for (const std::string_view item : read_list(node)) define(item, node.role == Role::scan ? index : kNoNode);
  }
}

void ColumnNames::define(std::string_view item, NodeIndex scan) {
  const size_t alias = item.rfind(" AS ");
  const std::string_view attribute = alias == std::string_view::npos ? item : item.substr(alias + 4);
  const std::vector<AttributeUse> uses = attribute_uses(attribute);
  if (uses.empty() || uses.back().end != attribute.size()) return;
  const std::string_view name = attribute.substr(0, uses.back().hash_at);
  if (alias != std::string_view::npos) {
    definitions_.try_emplace(uses.back().id, Definition{.name = name, .formula = item.substr(0, alias)});
  } else if (scan != kNoNode ? is_stored_name(name) : is_plain_name(name)) {
    definitions_.try_emplace(uses.back().id, Definition{.name = name, .scan = scan});
  }
}

const ColumnNames::Definition* ColumnNames::find(std::string_view expression, const AttributeUse& use) const {
  const auto found = definitions_.find(use.id);
  if (found == definitions_.end() || !expression.substr(0, use.hash_at).ends_with(found->second.name)) return nullptr;
  return &found->second;
}

void ColumnNames::collect(std::string_view expression, int depth, std::vector<std::string>& names) const {
  constexpr int kDeepestAlias = 2;
  const auto add = [&](std::string_view name) {
    if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
  };
  for (const AttributeUse& use : attribute_uses(expression)) {
    const Definition* definition = find(expression, use);
    const std::string_view name = definition != nullptr ? definition->name
                                  : depth == 0          ? bare_attribute(expression)
                                                        : std::string_view();
    // `'text' AS text#4`: an unnamed literal.
    const bool is_literal = definition != nullptr && definition->formula == name;
    const bool is_stored = definition != nullptr && definition->scan != kNoNode;
    if (is_stored || (is_plain_name(name) && !is_generated(name) && !is_literal)) {
      add(name);
    } else if (definition != nullptr && depth < kDeepestAlias) {
      collect(definition->formula, depth + 1, names);
    }
  }
}

std::vector<std::string> ColumnNames::in(const Expressions& expressions) const {
  std::vector<std::string> names;
  for (const std::string_view expression : expressions) collect(expression, 0, names);
  return names;
}

std::vector<NodeIndex> ColumnNames::scans_behind(std::string_view expression) const {
  std::vector<NodeIndex> scans;
  for (const AttributeUse& use : attribute_uses(expression)) {
    const Definition* definition = find(expression, use);
    const NodeIndex scan = definition == nullptr ? kNoNode : definition->scan;
    if (std::ranges::find(scans, scan) == scans.end()) scans.push_back(scan);
  }
  return scans;
}

}  // namespace sparkwatch
