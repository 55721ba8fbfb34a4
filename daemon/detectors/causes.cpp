#include "detectors/causes.hpp"

#include <algorithm>
#include <array>

#include "detectors/plan_walks.hpp"

namespace sparkwatch {
namespace {

enum class Relation : uint8_t { same_stage, same_node, at_or_above, above, same_executor };

struct Rule {
  std::string_view effect;
  std::string_view effect_cause;  // empty for any
  std::string_view root;
  std::string_view root_cause;
  Relation relation;
};

// The first that fits applies. A root is never of a kind that stays out of the alerts while its effect would not.
constexpr auto kRules = std::to_array<Rule>({
    {"fanout", "", "skew", "join_amplification", Relation::same_node},
    {"fanout", "", "fanout", "", Relation::above},
    {"skew", "", "skew", "join_amplification", Relation::above},
    {"skew", "join_key", "fanout", "", Relation::same_node},
    {"skew", "input_files", "fanout", "", Relation::same_stage},
    {"straggler", "compute", "fanout", "", Relation::same_stage},
    {"spill", "skew", "skew", "", Relation::same_stage},
    {"spill", "", "skew", "join_amplification", Relation::at_or_above},
    {"spill", "undersized_partitions", "fanout", "", Relation::at_or_above},
    {"straggler", "gc", "skew", "", Relation::same_stage},
    {"straggler", "gc", "spill", "", Relation::same_stage},
    {"straggler", "slow_executor", "straggler", "slow_executor", Relation::same_executor},
    {"task_failures", "", "skew", "", Relation::same_stage},
    {"task_failures", "", "straggler", "retry", Relation::same_stage},
    {"oversized_partitions", "", "fanout", "", Relation::at_or_above},
    {"unpushed_filter", "", "no_partition_pruning", "", Relation::same_stage},
    {"tiny_tasks", "", "small_files", "", Relation::same_stage},
});

std::string_view executor_of(const Finding& finding) {
  const auto found = std::ranges::find(finding.evidence, "executor", &Evidence::name);
  return found == finding.evidence.end() ? std::string_view() : std::get<std::string>(found->value);
}

// An earlier finding's node id is of an earlier plan, so it is found again by its name and its stage.
NodeIndex node_of(const Finding& finding, const Plan& plan) {
  const auto found = std::ranges::find_if(plan.nodes, [&](const Node& node) {
    return !node.is_copy && operator_name(node) == finding.node &&
           std::ranges::find_first_of(node.stage_ids, finding.stage_ids) != node.stage_ids.end();
  });
  return found == plan.nodes.end() ? kNoNode : static_cast<NodeIndex>(found - plan.nodes.begin());
}

// Rows that were multiplied reach an operator above only if no aggregate has brought them down again.
bool feeds(const Plan& plan, NodeIndex root, NodeIndex effect) {
  if (root == kNoNode || !is_below(plan, root, effect)) return false;
  bool past_aggregate = false;
  for (NodeIndex node = root; node != effect; node = plan[node].parent) {
    past_aggregate |= plan[node].role == Role::aggregate;
    if (past_aggregate && plan[node].role == Role::shuffle) return false;
  }
  return true;
}

bool follows_from(const Candidate& effect, const Finding& root, NodeIndex root_node, const Rule& rule,
                  const Plan& plan) {
  switch (rule.relation) {
    case Relation::same_stage:
      return std::ranges::find_first_of(effect.stage_ids, root.stage_ids) != effect.stage_ids.end();
    case Relation::same_node:
      return effect.at == root_node && effect.stage_ids == root.stage_ids;
    case Relation::same_executor:
      return root.observed_at < effect.observed_at && executor_of(root) == executor_of(effect);
    case Relation::above:
      return effect.at != root_node && feeds(plan, root_node, effect.at);
    case Relation::at_or_above:
      return feeds(plan, root_node, effect.at);
  }
  return false;
}

}  // namespace

void link_causes(std::vector<Candidate>& findings, std::span<const Finding> earlier, const Plan& plan) {
  std::vector<std::pair<const Finding*, NodeIndex>> possible_roots;
  for (const Candidate& finding : findings) possible_roots.emplace_back(&finding, finding.at);
  for (const Finding& finding : earlier) {
    if (!finding.provisional) possible_roots.emplace_back(&finding, node_of(finding, plan));
  }
  for (Candidate& effect : findings) {
    for (const Rule& rule : kRules) {
      if (!effect.caused_by.empty() || rule.effect != effect.kind || !effect.cause.starts_with(rule.effect_cause))
        continue;
      const auto root = std::ranges::find_if(possible_roots, [&](const auto& each) {
        // Only the root notifies, so a milder finding must not silence a worse one.
        const Finding& candidate = *each.first;
        return candidate.kind == rule.root && candidate.cause.starts_with(rule.root_cause) &&
               candidate.id != effect.id && candidate.severity >= effect.severity &&
               follows_from(effect, candidate, each.second, rule, plan);
      });
      if (root != possible_roots.end()) effect.caused_by = root->first->id;
    }
  }
  // An effect of an effect names the root itself.
  for (Candidate& effect : findings) {
    for (size_t hops = 0; !effect.caused_by.empty() && hops < possible_roots.size(); ++hops) {
      const auto parent =
          std::ranges::find_if(possible_roots, [&](const auto& each) { return each.first->id == effect.caused_by; });
      if (parent == possible_roots.end() || parent->first->caused_by.empty()) break;
      effect.caused_by = parent->first->caused_by;
    }
    const auto root = std::ranges::find(findings, effect.caused_by, &Finding::id);
    if (root != findings.end()) root->notes.push_back("as a result: " + effect.summary);
  }
}

}  // namespace sparkwatch
