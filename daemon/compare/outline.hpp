#pragma once

#include "model/plan.hpp"
#include "model/plan_outline.hpp"
#include "plan/column_names.hpp"

namespace sparkwatch::compare {

PlanOutline outline_of(const Plan& initial_plan, const ColumnNames& names);

// With the join strategies that adaptive execution settled on. What else it does to a plan can depend on which stage
// happened to end first.
PlanOutline with_final_joins(PlanOutline planned, const Plan& initial_plan, const ColumnNames& names,
                             const Plan& final_plan);

}  // namespace sparkwatch::compare
