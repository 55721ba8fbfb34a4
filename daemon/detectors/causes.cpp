#include "detectors/causes.hpp"

#include <algorithm>
#include <unordered_map>

#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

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

// The root may be of an earlier query, so it is found by its anchor: a cached plan keeps its accumulators.
bool filled_cache(const Plan& plan, const Finding& root, NodeIndex scan) {
  if (scan == kNoNode || plan[scan].role != Role::cache_scan || root.node_anchor <= 0) return false;
  for (NodeIndex node = scan + 1; node < plan[scan].subtree_end; ++node) {
    if (operator_name(plan[node]) == root.node && anchor_of(plan, node) == root.node_anchor) return true;
    if (plan[node].role == Role::shuffle || plan[node].role == Role::broadcast) node = plan[node].subtree_end - 1;
  }
  return false;
}

bool follows_from(const Candidate& effect, const Finding& root, NodeIndex root_node, const CauseRule& rule,
                  const Plan& plan) {
  using Relation = CauseRule::Relation;
  switch (rule.relation) {
    case Relation::same_stage:
      return std::ranges::find_first_of(effect.stage_ids, root.stage_ids) != effect.stage_ids.end();
    case Relation::same_node:
      return effect.at == root_node && effect.stage_ids == root.stage_ids;
    case Relation::same_executor:
      return root.observed_at < effect.observed_at && root.subjects.executor == effect.subjects.executor;
    case Relation::reads_its_cache:
      // A query that has ended cannot take on a later one's cost, and must not silence a greater one.
      return (root.execution_id == effect.execution_id || root.lost_seconds >= effect.lost_seconds) &&
             filled_cache(plan, root, effect.at);
    case Relation::above:
      return effect.at != root_node && feeds(plan, root_node, effect.at);
    case Relation::at_or_above:
      return feeds(plan, root_node, effect.at);
  }
  return false;
}

using PlacedFinding = std::pair<const Finding*, NodeIndex>;

void apply_rule(std::string_view kind, const CauseRule& rule, std::vector<Candidate>& findings,
                std::vector<PlacedFinding> roots, const Plan& plan) {
  std::erase_if(roots, [&](const PlacedFinding& each) {
    return each.first->kind != rule.root_kind || !each.first->cause.starts_with(rule.root_cause);
  });
  for (Candidate& effect : findings) {
    if (!effect.caused_by.empty() || effect.kind != kind || !effect.cause.starts_with(rule.cause)) continue;
    const auto root = std::ranges::find_if(roots, [&](const PlacedFinding& each) {
      // Only the root notifies, so a milder finding must not silence a worse one.
      const Finding& candidate = *each.first;
      return candidate.severity >= effect.severity && follows_from(effect, candidate, each.second, rule, plan) &&
             candidate.id != effect.id;
    });
    if (root != roots.end()) effect.caused_by = root->first->id;
  }
}

}  // namespace

void link_causes(std::vector<Candidate>& findings, std::span<const Finding> earlier, const Plan& plan,
                 std::span<const Finding> in_caches) {
  std::vector<PlacedFinding> possible_roots;
  possible_roots.reserve(findings.size() + earlier.size());
  for (const Candidate& finding : findings) possible_roots.emplace_back(&finding, finding.at);
  for (const Finding& finding : earlier) {
    if (!finding.provisional) possible_roots.emplace_back(&finding, node_of(finding, plan));
  }
  for (const Finding& finding : in_caches) possible_roots.emplace_back(&finding, kNoNode);
  for (const Detector* detector : all_detectors()) {
    for (const CauseRule& rule : detector->effect_of) apply_rule(detector->kind, rule, findings, possible_roots, plan);
  }

  // Positions in `possible_roots`, which begins with `findings`.
  std::unordered_map<std::string_view, size_t> by_id;
  for (size_t at = 0; at < possible_roots.size(); ++at) by_id.try_emplace(possible_roots[at].first->id, at);
  // An effect of an effect names the root itself.
  for (Candidate& effect : findings) {
    auto root = by_id.find(effect.caused_by);
    for (size_t hops = 0; root != by_id.end() && hops < possible_roots.size(); ++hops) {
      const std::string& further = possible_roots[root->second].first->caused_by;
      if (further.empty()) break;
      effect.caused_by = further;
      root = by_id.find(effect.caused_by);
    }
    if (root != by_id.end() && root->second < findings.size()) {
      findings[root->second].notes.push_back("as a result: " + effect.summary);
      ++findings[root->second].notes_on_effects;
    }
  }
}

}  // namespace sparkwatch
