#pragma once

#include <span>

#include "api/json_writer.hpp"
#include "model/finding.hpp"
#include "model/plan.hpp"
#include "model/query.hpp"

namespace sparkwatch {

// Adds `nodes`, `edges`, `flows` and `codegen_groups` to the open object. The findings' node ids must be this plan's.
void add_drawn_plan(JsonWriter& json, const Plan& plan, std::span<const Finding> findings);

// An execution as `plan --format json` gives it.
void write_explained_query(JsonWriter& json, const Query& query, std::span<const Finding> findings);

}  // namespace sparkwatch
