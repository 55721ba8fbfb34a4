#include "plan/caches.hpp"

#include <algorithm>
#include <unordered_map>

#include "plan/node_figures.hpp"
#include "plan/operators.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

bool is_cut_short(const Node& node) { return contains(node.text, " more field"); }

// "f(a#1) AS b#2" gives "f(a#1)" and "b#2", and "a#1" gives "" and "a#1".
std::pair<std::string_view, std::string_view> formula_and_attribute(std::string_view item) {
  const size_t alias = item.rfind(" AS ");
  if (alias == std::string_view::npos) return {{}, item};
  return {item.substr(0, alias), item.substr(alias + 4)};
}

// The items that make up a node's output, or none if an operator on the way does not print its own.
Expressions output_of(const Plan& plan, NodeIndex top) {
  Expressions output;
  for (std::vector<NodeIndex> pending{top}; !pending.empty();) {
    const Node& node = plan[pending.back()];
    std::span<const NodeIndex> inputs = inputs_of(plan, pending.back());
    pending.pop_back();
    const bool lists_all = node.role == Role::project || node.role == Role::scan || node.role == Role::cache_scan;
    if (lists_all || node.role == Role::window) {
      if (is_cut_short(node) || node.name == "Range") return {};
      if (!contains(node.name, "GroupLimit")) {
        const Expressions items = node.role == Role::scan ? attribute_list(node.text) : read_list(node);
        output.insert(output.end(), items.begin(), items.end());
      }
      if (lists_all) continue;
    } else if (node.role == Role::join) {
      const JoinType type = read_join(node).type;
      if (type == JoinType::other) return {};
      if (type == JoinType::left_semi || type == JoinType::left_anti) inputs = inputs.first(inputs.size() / 2);
    } else if (node.role == Role::union_all && !inputs.empty()) {
      inputs = inputs.first(1);
    } else if (!keeps_rows(node) && node.role != Role::filter && node.role != Role::shuffle &&
               node.role != Role::broadcast) {
      return {};
    }
    pending.insert(pending.end(), inputs.rbegin(), inputs.rend());
  }
  return output;
}

}  // namespace

// AQE replaces the operators of a cached plan as it runs, but the first scan in it keeps its accumulators.
std::optional<int64_t> cache_id(const Plan& plan, NodeIndex cache_scan) {
  for (NodeIndex index = cache_scan + 1; index < plan[cache_scan].subtree_end; ++index) {
    const Node& node = plan[index];
    if ((node.role == Role::scan || node.role == Role::cache_scan) && !node.metrics.empty())
      return anchor_of(plan, index);
  }
  return std::nullopt;
}

bool fills_cache(const Plan& plan, NodeIndex cache_scan, const Stage& stage) {
  for (NodeIndex index = cache_scan + 1; index < plan[cache_scan].subtree_end; ++index) {
    if (!plan[index].stage_ids.empty()) return ran_in(plan[index], stage);
  }
  return false;
}

std::optional<std::vector<std::string>> columns_read(const Node& cache_scan) {
  if (is_cut_short(cache_scan)) return std::nullopt;
  std::vector<std::string> names;
  for (const std::string_view attribute : attribute_list(cache_scan.text)) names.push_back(without_ids(attribute));
  return names;
}

std::vector<CachedColumn> columns_cached(const Plan& plan, NodeIndex cache_scan) {
  if (plan[cache_scan].children.empty()) return {};
  std::vector<CachedColumn> columns;
  std::unordered_map<std::string_view, size_t> by_id;
  for (const std::string_view item : output_of(plan, cache_scan + 1)) {
    const std::string_view attribute = formula_and_attribute(item).second;
    const std::vector<AttributeUse> uses = attribute_uses(attribute);
    if (uses.empty()) return {};
    by_id.emplace(uses.back().id, columns.size());
    columns.push_back({.name = without_ids(attribute), .attribute = attribute});
  }
  const auto each_column_in = [&](std::string_view text, const auto& visit) {
    for (const AttributeUse& use : attribute_uses(text)) {
      if (const auto found = by_id.find(use.id); found != by_id.end()) visit(columns[found->second]);
    }
  };
  const auto need = [](CachedColumn& column) { column.is_needed = true; };
  for (NodeIndex index = cache_scan + 1; index < plan[cache_scan].subtree_end && !columns.empty(); ++index) {
    const Node& node = plan[index];
    if (node.role == Role::project) {
      for (const std::string_view item : read_list(node)) {
        const auto parts = formula_and_attribute(item);
        if (parts.first.empty()) continue;
        each_column_in(parts.first, need);
        each_column_in(parts.second, [&](CachedColumn& column) {
          column.formula = parts.first;
          column.made_at = index;
        });
      }
    } else if (node.role != Role::scan && node.role != Role::cache_scan) {
      each_column_in(node.text, need);
    }
  }
  return columns;
}

}  // namespace sparkwatch
