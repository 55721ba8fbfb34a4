#include "reconstructor/stream_plan.hpp"

#include <algorithm>
#include <iterator>
#include <variant>

#include "events/plan_tree.hpp"

namespace sparkwatch {
namespace {

bool has_figures_in(const Node& node, const Stage& stage) {
  return std::ranges::any_of(node.metrics,
                             [&](const Metric& metric) { return stage.metrics.find(metric.accumulator) != nullptr; });
}

// Other RDDs are scanned under the same name, but in stages that do not run the stream's operators.
NodeIndex scan_of_batch(const Plan& plan, const Plan& stream, const Query& query) {
  for (NodeIndex index = 0; index < plan.size(); ++index) {
    if (!plan[index].name.starts_with(kBatchScanName) || !plan[index].children.empty()) continue;
    for (const auto& stage : query.stages) {
      const auto ran_here = [&](const Node& node) { return has_figures_in(node, *stage); };
      if (ran_here(plan[index]) && std::ranges::any_of(stream.nodes, ran_here)) return index;
    }
  }
  return kNoNode;
}

// Moves the node's references to `from` and beyond.
void shift_references(Node& node, NodeIndex from, NodeIndex by) {
  for (NodeIndex* index : {&node.parent, &node.subtree_end}) *index += *index >= from ? by : 0;
  for (NodeIndex& child : node.children) child += child >= from ? by : 0;
}

}  // namespace

NodeIndex graft_stream_plan(Plan& plan, const Query& query) {
  if (query.stream_plan.empty()) return kNoNode;
  auto tree = events::read_plan_tree(query.stream_plan);
  Plan* stream = std::get_if<Plan>(&tree);
  const NodeIndex scan = stream == nullptr ? kNoNode : scan_of_batch(plan, *stream, query);
  if (scan == kNoNode) return kNoNode;
  // This keeps the stream's operators out of the scan's generated code.
  for (Node& node : stream->nodes) shift_references(node, 0, 1);
  stream->nodes.front().parent = 0;
  stream->nodes.insert(stream->nodes.begin(),
                       {.name = "InputAdapter", .children = {1}, .subtree_end = stream->size() + 1});

  for (Node& node : plan.nodes) shift_references(node, scan + 1, stream->size());
  for (Node& node : stream->nodes) shift_references(node, 0, scan + 1);
  stream->nodes.front().parent = scan;
  plan[scan].children = {scan + 1};
  plan.nodes.insert(plan.nodes.begin() + scan + 1, std::make_move_iterator(stream->nodes.begin()),
                    std::make_move_iterator(stream->nodes.end()));
  return scan;
}

}  // namespace sparkwatch
