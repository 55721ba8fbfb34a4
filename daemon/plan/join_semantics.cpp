#include "plan/join_semantics.hpp"

#include <algorithm>

#include "plan/plan_walks.hpp"

namespace sparkwatch {

bool keeps_unmatched(const Join& join, Side side) {
  if (join.type == JoinType::full_outer) return true;
  if (side == Side::right) return join.type == JoinType::right_outer;
  return join.type == JoinType::left_outer || join.type == JoinType::left_anti || join.type == JoinType::other;
}

bool only_tests_for_a_match(const Join& join) {
  return join.type == JoinType::left_semi || join.type == JoinType::left_anti || join.type_name == "ExistenceJoin";
}

// Spark plans `a <=> b` as a join on `coalesce(a, 0), isnull(a)`.
bool matches_nulls(const Join& join) {
  return std::ranges::any_of(join.left_keys, [](std::string_view key) { return key.starts_with("isnull("); });
}

// On one column: BroadcastHashJoin [a#1], [b#2], LeftAnti, BuildRight, true
// On several, or before Spark 3.1: BroadcastNestedLoopJoin BuildRight, LeftAnti, ((a#1 = b#2) OR isnull((a#1 = b#2)))
bool is_not_in(const Node& node) {
  const Join join = read_join(node);
  if (!only_tests_for_a_match(join)) return false;
  if (join.strategy == JoinStrategy::nested_loop) return contains(join.condition, " isnull((");
  return join.strategy == JoinStrategy::broadcast_hash && contains(node.text, "LeftAnti, BuildRight, true");
}

bool builds_runtime_filter(const Node& aggregate) { return contains(aggregate.text, "bloom_filter_agg("); }

NodeIndex regroups_rows_of(const Plan& plan, NodeIndex join) {
  const auto collects = [](std::string_view call) { return contains(call, "collect_list("); };
  for (NodeIndex above = plan[join].parent; above != kNoNode; above = plan[above].parent) {
    const Node& node = plan[above];
    // A limit for each group cuts the hot key down before it is shuffled again.
    if (node.role == Role::shuffle || node.role == Role::broadcast || node.role == Role::adaptive_plan ||
        contains(node.name, "GroupLimit"))
      break;
    if (node.role == Role::window) return above;
    if (node.role != Role::aggregate) continue;
    const Aggregate aggregate = read_aggregate(node);
    if (std::ranges::none_of(aggregate.functions, collects)) break;
    if (!aggregate.partial) return above;
  }
  return kNoNode;
}

}  // namespace sparkwatch
