#include "detectors/rows/selective_filters.hpp"

#include <algorithm>

#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {

std::vector<SelectiveFilter> find_selective_filters(Inspection& inspection, const Threshold& least_rows,
                                                    const Threshold& least_dropped) {
  std::vector<SelectiveFilter> filters;
  for (const NodeIndex node : inspection.final_nodes(Role::filter)) {
    const Plan& plan = inspection.plan();
    const NodeIndex source = plan[node].children.empty() ? kNoNode : row_source(plan, plan[node].children.front());
    if (source == kNoNode || !inspection.reaches(own_rows(plan[source]).value_or(0), least_rows)) continue;
    const std::optional<int64_t> rows_out = rows_from(plan, node);
    if (!rows_out) continue;
    SelectiveFilter filter{node, source, own_rows(plan[source]).value_or(0), *rows_out};
    const std::string_view condition = read_first_argument(plan[node]);
    // A runtime filter may be what dropped them, and the planner has put that as low as it goes.
    if (filter.dropped() < inspection.limit(least_dropped) || tests_runtime_filter(condition)) continue;
    filter.terms = conjuncts(condition);
    std::erase_if(filter.terms, is_planner_term);
    if (!filter.terms.empty()) filters.push_back(std::move(filter));
  }
  return filters;
}

void skip_dropped_rows(Inspection& inspection, const SelectiveFilter& filter, Candidate& finding) {
  if (const std::optional<StageRef> ref = inspection.stage_of(filter.node))
    finding.fix_stage(*ref).work_left = 1 - filter.dropped();
}

}  // namespace sparkwatch
