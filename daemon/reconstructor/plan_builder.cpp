#include "reconstructor/plan_builder.hpp"

#include "events/plan_tree.hpp"
#include "reconstructor/plan_figures.hpp"
#include "reconstructor/plan_graph.hpp"

namespace sparkwatch {

Plan build_latest_plan(Execution& execution, const OnBadLine& on_bad_line) {
  for (auto& logged = execution.logged_plans; !logged.empty(); logged.pop_back()) {
    auto tree = events::read_plan_tree(logged.back().json);
    if (Plan* plan = std::get_if<Plan>(&tree)) {
      build_graph(*plan);
      fill_figures(*plan, execution);
      return std::move(*plan);
    }
    const auto& [reason, detail] = std::get<events::BadLine>(tree);
    on_bad_line({.file = logged.back().file, .line = logged.back().line, .reason = reason, .detail = detail});
  }
  return {};
}

Plan build_initial_plan(const Execution& execution) {
  if (execution.logged_plans.empty()) return {};
  auto tree = events::read_plan_tree(execution.logged_plans.front().json);
  Plan* plan = std::get_if<Plan>(&tree);
  if (plan == nullptr) return {};
  build_graph(*plan);
  return std::move(*plan);
}

}  // namespace sparkwatch
