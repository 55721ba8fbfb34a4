#include "reconstructor/plan_builder.hpp"

#include "events/plan_tree.hpp"
#include "reconstructor/plan_figures.hpp"
#include "reconstructor/plan_graph.hpp"

namespace sparkwatch {

Plan build_latest_plan(Query& query, const OnBadLine& on_bad_line) {
  for (auto& logged = query.logged_plans; !logged.empty(); logged.pop_back()) {
    auto tree = events::read_plan_tree(logged.back().json);
    if (Plan* plan = std::get_if<Plan>(&tree)) {
      build_graph(*plan);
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
  return std::move(*plan);
}

}  // namespace sparkwatch
