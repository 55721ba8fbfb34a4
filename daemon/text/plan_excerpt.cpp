#include "text/plan_excerpt.hpp"

#include <algorithm>

#include "plan/node_figures.hpp"
#include "text/node_text.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kInputsShown = 3;

bool only_relays(const Node& node) {
  constexpr std::array kRoles{Role::adaptive_plan, Role::reused,       Role::shuffle_read,
                              Role::project,       Role::pass_through, Role::sort};
  return is_wrapper(node) || std::ranges::find(kRoles, node.role) != kRoles.end();
}

// Follows a chain of single inputs past the nodes that `passed_over` accepts.
NodeIndex descend(const Plan& plan, NodeIndex index, bool (*passed_over)(const Node&)) {
  while (passed_over(plan[index]) && inputs_of(plan, index).size() == 1) index = inputs_of(plan, index).front();
  return index;
}

NodeIndex source_of(const Plan& plan, NodeIndex index) {
  return descend(plan, index, [](const Node& node) { return node.role != Role::cache_scan; });
}

}  // namespace

std::vector<ExcerptLine> plan_excerpt(const Plan& plan, std::optional<int32_t> node_id) {
  const auto found = std::ranges::find(plan.nodes, node_id, &Node::id);
  if (!node_id || found == plan.nodes.end()) return {};
  const NodeIndex marked = unwrapped(plan, static_cast<NodeIndex>(found - plan.nodes.begin()));

  std::vector<ExcerptLine> lines;
  NodeIndex consumer = plan[marked].parent;
  while (consumer != kNoNode && only_relays(plan[consumer])) consumer = plan[consumer].parent;
  if (consumer != kNoNode) lines.push_back({.node = consumer});
  const std::string indent = lines.empty() ? "" : "   ";
  lines.push_back({.node = marked, .branch = lines.empty() ? "" : "+- ", .marked = true});

  const auto inputs = inputs_of(plan, marked);
  for (size_t input = 0; input < std::min(inputs.size(), kInputsShown); ++input) {
    const bool last = input + 1 == inputs.size();
    const NodeIndex nearest = descend(plan, inputs[input], only_relays);
    lines.push_back({.node = nearest, .branch = indent + (last ? "+- " : ":- ")});
    if (const NodeIndex source = source_of(plan, nearest); source != nearest) {
      lines.push_back({.node = source, .branch = indent + (last ? "   +- " : ":  +- ")});
    }
  }
  return lines;
}

}  // namespace sparkwatch
