#include "text/originals.hpp"

#include "text/node_text.hpp"

namespace sparkwatch {

Originals::Originals(const Plan& plan) : plan_(plan) {
  for (NodeIndex index = 0; index < plan_.size(); ++index) {
    const Node& node = plan_[index];
    if (!node.metrics.empty()) firsts_.try_emplace({node.metrics.front().accumulator, node.name}, index);
  }
}

NodeIndex Originals::of(NodeIndex index) const {
  if (plan_[index].role == Role::reused && !plan_[index].children.empty()) {
    index = unwrapped(plan_, plan_[index].children.front());
  }
  const Node& node = plan_[index];
  if (!node.is_copy || node.metrics.empty()) return kNoNode;
  const NodeIndex original = firsts_.at({node.metrics.front().accumulator, node.name});
  return original == index ? kNoNode : original;
}

}  // namespace sparkwatch
