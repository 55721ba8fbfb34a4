#pragma once

#include <vector>

#include "model/plan.hpp"

namespace sparkwatch {

// The History Server's graph, with each shared subplan once and without the codegen groups' own nodes.
struct PlanDrawing {
  struct Flow {
    NodeIndex from = kNoNode;
    NodeIndex to = kNoNode;
  };

  explicit PlanDrawing(const Plan& plan);

  // The node that stands for the one with this id, or kNoNode.
  [[nodiscard]] NodeIndex node_for(int32_t id) const;

  std::vector<Flow> flows;  // a node's inputs are in order
  std::vector<bool> drawn;  // by node index

 private:
  std::vector<NodeIndex> by_id_;
};

}  // namespace sparkwatch
