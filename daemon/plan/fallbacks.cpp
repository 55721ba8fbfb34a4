#include "plan/fallbacks.hpp"

#include <algorithm>
#include <array>

#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

const Engine* engine_behind(const Plan& plan, NodeIndex node) {
  while (engine_of(plan[node]) == nullptr && !plan[node].children.empty() &&
         (is_scaffolding(plan[node]) || plan[node].role == Role::shuffle))
    node = plan[node].children.front();
  return engine_of(plan[node]);
}

}  // namespace

std::optional<Fallback> fallback_at(const Plan& plan, NodeIndex node) {
  // A write, a limit or a Python function takes rows on any engine, and of an unknown operator nothing can be said.
  constexpr std::array kNativeRoles{Role::filter, Role::project,  Role::join,   Role::aggregate,
                                    Role::window, Role::generate, Role::expand, Role::sort};
  const Engine* engine = converts_to_rows(plan[node]) ? engine_behind(plan, node) : nullptr;
  if (engine == nullptr) return std::nullopt;
  NodeIndex above = plan[node].parent;
  while (above != kNoNode && !converts_to_columns(plan[above]) &&
         (is_scaffolding(plan[above]) || plan[above].role == Role::shuffle))
    above = plan[above].parent;
  if (above == kNoNode || engine_of(plan[above]) != nullptr || std::ranges::count(kNativeRoles, plan[above].role) == 0)
    return std::nullopt;

  Fallback fallback{*engine, above, {node}};
  for (; above != kNoNode && plan[above].role != Role::shuffle && plan[above].role != Role::broadcast;
       above = plan[above].parent) {
    if (!converts_to_columns(plan[above])) continue;
    fallback.conversions.push_back(above);
    break;
  }
  return fallback;
}

const Engine* engine_in(const Plan& plan, const Stage& stage) {
  const bool is_shown = !plan.nodes_in(stage.id).empty();
  for (const Node& node : plan.nodes) {
    const bool counts = !is_shown || (ran_in(node, stage) && !is_scaffolding(node));
    if (counts && engine_of(node) != nullptr) return engine_of(node);
  }
  return nullptr;
}

}  // namespace sparkwatch
