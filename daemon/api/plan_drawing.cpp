#include "api/plan_drawing.hpp"

#include <algorithm>

#include "text/originals.hpp"

namespace sparkwatch {

PlanDrawing::PlanDrawing(const Plan& plan) : drawn(plan.nodes.size()), by_id_(plan.nodes.size(), kNoNode) {
  const Originals originals(plan);
  for (NodeIndex index = 0; index < plan.size(); ++index) {
    const std::optional<int32_t> id = plan[index].id;
    if (!id) continue;
    const NodeIndex original = originals.of(index);
    // An original that is not wholly before its copy would make a cycle.
    const std::optional<int32_t> shared =
        original != kNoNode && plan[original].subtree_end <= index ? plan[original].id : std::nullopt;
    by_id_[*id] = shared ? by_id_[*shared] : index;
  }

  std::vector<std::vector<NodeIndex>> inputs(plan.nodes.size());
  for (const Edge& edge : plan.edges) {
    const NodeIndex reader = by_id_[edge.to];
    if (plan[reader].id == edge.to) inputs[reader].push_back(by_id_[edge.from]);
  }
  const auto root =
      std::ranges::find_if(plan.nodes, [](const Node& node) { return node.id && node.role != Role::codegen; });
  if (root == plan.nodes.end()) return;
  for (std::vector pending{static_cast<NodeIndex>(root - plan.nodes.begin())}; !pending.empty();) {
    const NodeIndex node = pending.back();
    pending.pop_back();
    if (drawn[node]) continue;
    drawn[node] = true;
    for (const NodeIndex input : inputs[node]) flows.push_back({.from = input, .to = node});
    pending.insert(pending.end(), inputs[node].rbegin(), inputs[node].rend());
  }
}

NodeIndex PlanDrawing::node_for(int32_t id) const { return id < std::ssize(by_id_) ? by_id_[id] : kNoNode; }

}  // namespace sparkwatch
