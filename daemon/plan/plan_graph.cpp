#include "plan/plan_graph.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <charconv>
#include <set>

#include "model/hash.hpp"
#include "model/text.hpp"
#include "plan/dialect.hpp"

namespace sparkwatch {
namespace {

// Spark calls two nodes equal when their names, texts and children are.
std::vector<uint64_t> subtree_hashes(const Plan& plan) {
  std::vector<uint64_t> hashes(plan.nodes.size());
  for (NodeIndex index = plan.size() - 1; index >= 0; --index) {
    uint64_t hash = stable_hash(plan[index].text);
    for (const NodeIndex child : plan[index].children) hash = hash * 0x9E3779B97F4A7C15 + hashes[child];
    hashes[index] = stable_hash(plan[index].name, hash);
  }
  return hashes;
}

int32_t codegen_number(std::string_view name) {
  int32_t number = 0;
  if (const size_t open = name.find('('); open != std::string_view::npos) {
    std::from_chars(name.data() + open + 1, name.data() + name.size(), number);
  }
  return number;
}

class GraphBuilder {
 public:
  explicit GraphBuilder(Plan& plan) : plan_(plan), hashes_(subtree_hashes(plan)) {}

  void build() {
    pending_.push_back({});
    while (!pending_.empty()) {
      const Visit next = pending_.back();
      pending_.pop_back();
      visit(next);
    }
  }

 private:
  struct Visit {
    NodeIndex node = 0;
    std::optional<int32_t> parent_id;
    std::optional<int32_t> codegen_id;
  };

  void visit(Visit at) {
    Node& node = plan_[at.node];
    const std::string_view name = node.name;
    const NodeIndex child = node.children.empty() ? kNoNode : node.children.front();
    const auto descend = [&](std::optional<int32_t> codegen_id) {
      if (child != kNoNode) pending_.push_back({child, at.parent_id, codegen_id});
    };
    if (node.role == Role::codegen && name.starts_with("WholeStageCodegen")) {
      node.id = next_id_++;
      node.codegen_id = codegen_number(name);
      return descend(node.codegen_id);
    }
    if (name == "InputAdapter" || name == "TableCacheQueryStage" || name == "ResultQueryStage") return descend({});
    if (name == "ShuffleQueryStage" || name == "BroadcastQueryStage") {
      if (!link_if_known(child, at)) descend({});
      return;
    }
    if (name == "ReusedSubquery") return descend(at.codegen_id);
    if (name == "ReusedExchange" && link_if_known(child, at)) return;
    if (name == "Subquery") {
      at.codegen_id.reset();
      if (link_if_known(at.node, at)) return;
    }
    create(at);
  }

  void create(const Visit& at) {
    Node& node = plan_[at.node];
    const int32_t id = next_id_++;
    node.id = id;
    node.codegen_id = at.codegen_id;
    if (contains(node.name, "Exchange") || node.name == "Subquery") known_[hashes_[at.node]] = id;
    link(id, at);
    std::for_each(node.children.rbegin(), node.children.rend(), [&](NodeIndex child) {
      pending_.push_back({child, id, at.codegen_id});
    });
  }

  bool link_if_known(NodeIndex node, const Visit& at) {
    const auto known = node == kNoNode ? known_.end() : known_.find(hashes_[node]);
    if (known != known_.end()) link(known->second, at);
    return known != known_.end();
  }

  // An exchange can feed one parent twice, but a subquery's edge is drawn once.
  void link(int32_t from, const Visit& at) {
    if (!at.parent_id) return;
    if (plan_[at.node].name == "Subquery" && !subquery_edges_.emplace(from, *at.parent_id).second) return;
    plan_.edges.push_back({.from = from, .to = *at.parent_id});
  }

  Plan& plan_;
  std::vector<uint64_t> hashes_;
  std::vector<Visit> pending_;
  boost::unordered_flat_map<uint64_t, int32_t> known_;
  std::set<std::pair<int32_t, int32_t>> subquery_edges_;
  int32_t next_id_ = 0;
};

}  // namespace

void build_graph(Plan& plan) {
  boost::unordered_flat_set<int64_t> seen(plan.nodes.size());
  look_up_names(plan);
  for (Node& node : plan.nodes) {
    node.is_copy = (node.parent != kNoNode && plan[node.parent].is_copy) ||
                   (!node.metrics.empty() && !seen.insert(node.metrics.front().accumulator).second);
  }
  if (!plan.nodes.empty()) GraphBuilder(plan).build();
}

}  // namespace sparkwatch
