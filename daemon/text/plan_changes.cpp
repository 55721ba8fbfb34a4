#include "text/plan_changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "model/statistics.hpp"
#include "model/units.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/operators.hpp"
#include "reconstructor/plan_builder.hpp"
#include "text/node_text.hpp"

namespace sparkwatch {
namespace {

using Changes = std::vector<std::string>;
using Joins = std::map<std::string, std::vector<const Node*>>;

// A join keeps its keys, with their expression ids, when its strategy changes.
std::string identity_of(const Join& join) {
  return fmt::format("{} {} {}", join.type_name, fmt::join(join.left_keys, ","), fmt::join(join.right_keys, ","));
}

Joins joins_of(const Plan& plan) {
  Joins joins;
  for (const Node& node : plan.nodes) {
    if (node.role == Role::join) joins[identity_of(read_join(node))].push_back(&node);
  }
  return joins;
}

std::string place_of(const Node& node) { return node.id ? fmt::format(" (node {})", *node.id) : ""; }

void add_join_changes(const Plan& initial, const Plan& latest, Changes& changes) {
  const Joins before = joins_of(initial);
  for (const Node& node : latest.nodes) {
    if (node.role != Role::join || node.is_copy) continue;
    const Join join = read_join(node);
    const auto planned = before.find(identity_of(join));
    const auto same_strategy = [&](const Node* other) { return read_join(*other).strategy == join.strategy; };
    if (planned == before.end() || std::ranges::any_of(planned->second, same_strategy)) continue;
    changes.push_back(
        fmt::format("replaced a {} with a {}{}", node_name(*planned->second.front()), node_name(node), place_of(node)));
  }
  const Joins after = joins_of(latest);
  for (const auto& [identity, nodes] : before) {
    if (after.contains(identity)) continue;
    changes.push_back(fmt::format("removed {} {}", node_name(*nodes.front()), node_detail(*nodes.front())));
  }
}

int64_t partitions_written(const Plan& plan, const Node& reader) {
  const Node* node = &reader;
  while (node->role != Role::shuffle && !node->children.empty()) node = &plan[node->children.front()];
  return node->role == Role::shuffle ? read_shuffle(*node).partitions : 0;
}

std::string split_text(const Node& reader) {
  const auto partitions = reader.total(Meaning::skewed_partitions);
  const auto splits = reader.total(Meaning::skewed_splits);
  if (!partitions || !splits) return "split skewed partitions" + place_of(reader);
  return fmt::format("split {} into {}{}", counted(*partitions, "skewed partition"), format_count(*splits),
                     place_of(reader));
}

void add_read_changes(const Plan& plan, Changes& changes) {
  int64_t coalesced = 0;
  int64_t local = 0;
  int64_t partitions_before = 0;
  int64_t partitions_after = 0;
  bool all_measured = true;
  for (const Node& node : plan.nodes) {
    if (node.role != Role::shuffle_read || node.is_copy) continue;
    const ShuffleRead read = read_shuffle_read(node);
    if (read.skewed) changes.push_back(split_text(node));
    local += read.local ? 1 : 0;
    if (!read.coalesced) continue;
    ++coalesced;
    const int64_t written = partitions_written(plan, node);
    const auto kept = node.total(Meaning::partitions);
    all_measured = all_measured && written > 0 && kept;
    partitions_before = saturating_add(partitions_before, written);
    partitions_after = saturating_add(partitions_after, kept.value_or(0));
  }
  if (coalesced > 0) {
    changes.push_back("coalesced " + counted(coalesced, "shuffle read"));
    if (all_measured) {
      changes.back() += fmt::format(", from {} to {}{}", counted(partitions_before, "partition"),
                                    format_count(partitions_after), coalesced > 1 ? " in all" : "");
    }
  }
  if (local > 0) changes.push_back(fmt::format("made {} local", counted(local, "shuffle read")));
}

}  // namespace

std::vector<std::string> adaptive_changes(const Plan& initial, const Plan& latest) {
  Changes changes;
  add_join_changes(initial, latest, changes);
  add_read_changes(latest, changes);
  return changes;
}

std::optional<std::vector<std::string>> adaptive_changes(const Query& query) {
  if (std::ranges::count(query.plan.nodes, Role::adaptive_plan, &Node::role) == 0) return std::nullopt;
  return adaptive_changes(build_initial_plan(query), query.plan);
}

std::string exchange_counts(const Plan& plan) {
  int64_t shuffles = 0;
  int64_t broadcasts = 0;
  int64_t reused = 0;
  for (const Node& node : plan.nodes) {
    if (node.is_copy) continue;
    shuffles += node.role == Role::shuffle ? 1 : 0;
    broadcasts += node.role == Role::broadcast ? 1 : 0;
    reused += is_reused_exchange(node) ? 1 : 0;
  }
  return counted(shuffles, "shuffle") + ", " + counted(broadcasts, "broadcast") +
         (reused > 0 ? "; " + counted(reused, "reuse") + " of these" : "");
}

}  // namespace sparkwatch
