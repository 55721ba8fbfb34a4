#include "reconstructor/plan_builder.hpp"

#include "events/plan_tree.hpp"
#include "model/redaction.hpp"
#include "plan/plan_graph.hpp"
#include "reconstructor/plan_figures.hpp"
#include "reconstructor/stream_plan.hpp"

namespace sparkwatch {

namespace {

// After the graph is built, since Spark tells nodes apart by their whole text.
void redact_plan(Plan& plan, const Query& query) {
  static const Redactor kStandard;
  const Redactor& redactor = query.redactor ? *query.redactor : kStandard;
  for (Node& node : plan.nodes) {
    redactor.redact(node.name);
    redactor.redact(node.text);
    for (auto& [key, value] : node.metadata) redactor.redact_value(key, value);
  }
}

}  // namespace

Plan build_latest_plan(Query& query, const OnBadLine& on_bad_line) {
  for (auto& logged = query.logged_plans; !logged.empty(); logged.pop_back()) {
    auto tree = events::read_plan_tree(logged.back().json);
    if (Plan* plan = std::get_if<Plan>(&tree)) {
      const NodeIndex batch_scan = graft_stream_plan(*plan, query);
      build_graph(*plan);
      if (batch_scan != kNoNode) (*plan)[batch_scan].role = Role::pass_through;
      redact_plan(*plan, query);
      fill_figures(*plan, query);
      return std::move(*plan);
    }
    const auto& [reason, detail] = std::get<events::BadLine>(tree);
    on_bad_line({.file = logged.back().file, .line = logged.back().line, .reason = reason, .detail = detail});
  }
  return {};
}

Plan build_initial_plan(const Query& query) {
  if (query.logged_plans.empty()) return {};
  auto tree = events::read_plan_tree(query.logged_plans.front().json);
  Plan* plan = std::get_if<Plan>(&tree);
  if (plan == nullptr) return {};
  build_graph(*plan);
  redact_plan(*plan, query);
  return std::move(*plan);
}

}  // namespace sparkwatch
