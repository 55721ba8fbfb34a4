#include "plan/column_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "plan/operators.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kLongestName = 128;

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter > 127; }

// Spark names an unnamed expression after its whole text, literals and all: `concat(a, x)`, `(a + 1)`, `a[x]`,
// `a LIKE x`, `DATE '2024-01-01'`. Any other name is one that somebody chose, such as `price (net, EUR)`.
bool is_chosen_name(std::string_view name) {
  if (name.empty() || name.size() > kLongestName) return false;
  if (std::ranges::all_of(name, is_word_letter)) return true;
  const size_t bracket = name.find_first_of("([{");
  if (bracket != std::string_view::npos && (bracket == 0 || name[bracket - 1] != ' ')) return false;
  constexpr auto kSyntax = std::to_array<std::string_view>({"'", "\"", "=", "<", ">", "://", "@", "LIKE ", "CASE WHEN",
                                                            "NOT ", " IN ", " INSET ", " AS ", " COLLATE ", "... "});
  return std::ranges::none_of(kSyntax, [&](std::string_view syntax) { return contains(name, syntax); });
}

// Whether a file really has a column of that name.
bool is_in_schema(const Node& scan, std::string_view name) {
  const std::string_view schema = scan.metadata_value("ReadSchema");
  return name.size() <= kLongestName && !name.empty() &&
         (contains(schema, std::string(name) + ":") || contains(schema, std::string(name) + "`:"));
}

bool ends_with_attribute(std::string_view item) {
  if (item.ends_with('L')) item.remove_suffix(1);
  const size_t last = item.find_last_not_of("0123456789");
  return last != std::string_view::npos && last + 1 < item.size() && item[last] == '#';
}

// Of an item that ends with an attribute.
AttributeUse last_use(std::string_view item) {
  const size_t hash = item.rfind('#');
  return {.hash_at = hash,
          .end = item.size(),
          .id = item.substr(hash + 1, item.size() - hash - (item.ends_with('L') ? 2 : 1))};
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
  return alone && is_chosen_name(name) ? name : std::string_view();
}

}  // namespace

ColumnNames::ColumnNames(const Plan& plan) {
  // Children first, so that an attribute is defined where it is born.
  for (NodeIndex index = plan.size() - 1; index >= 0; --index) {
    const Node& node = plan[index];
    if (node.role == Role::scan) define_stored(node, index);
    if (node.role != Role::cache_scan && node.role != Role::project && node.role != Role::aggregate) continue;
    const char* start = nullptr;
    for (const std::string_view piece : read_list(node)) {
      // Every item of a Project ends with an attribute, so a piece that does not was split at a comma in its name.
      if (start == nullptr || node.role == Role::aggregate) start = piece.data();
      if (ends_with_attribute(piece)) define({std::exchange(start, nullptr), piece.data() + piece.size()});
    }
  }
}

void ColumnNames::define_stored(const Node& node, NodeIndex scan) {
  for (const std::string_view attribute : attribute_list(node.text)) {
    const AttributeUse use = last_use(attribute);
    const std::string_view name = attribute.substr(0, use.hash_at);
    const bool is_simple =
        !name.empty() && name.size() <= kLongestName && name.find_first_of("()[],#") == std::string_view::npos;
    if (is_simple || is_chosen_name(name) || is_in_schema(node, name))
      definitions_.try_emplace(use.id, Definition{.name = name, .scan = scan});
  }
}

void ColumnNames::define(std::string_view item) {
  const size_t alias = item.rfind(" AS ");
  const std::string_view attribute = alias == std::string_view::npos ? item : item.substr(alias + 4);
  const AttributeUse use = last_use(attribute);
  const std::string_view name = attribute.substr(0, use.hash_at);
  if (alias != std::string_view::npos) {
    definitions_.try_emplace(use.id, Definition{.name = name, .formula = item.substr(0, alias)});
  } else if (!definitions_.contains(use.id) && is_chosen_name(name)) {
    definitions_.emplace(use.id, Definition{.name = name});
  }
}

const ColumnNames::Definition* ColumnNames::find(std::string_view expression, const AttributeUse& use) const {
  const auto found = definitions_.find(use.id);
  if (found == definitions_.end()) return nullptr;
  const std::string_view name = found->second.name;
  const std::string_view before = expression.substr(0, use.hash_at);
  // A list of keys is split at the commas in a name too.
  const bool is_last_piece =
      name.ends_with(before) && trimmed(name.substr(0, name.size() - before.size())).ends_with(',');
  return before.ends_with(name) || is_last_piece ? &found->second : nullptr;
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
    if (is_stored || (is_chosen_name(name) && !is_generated(name) && !is_literal)) {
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
