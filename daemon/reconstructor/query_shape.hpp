#pragma once

#include <set>
#include <string>
#include <string_view>

#include "model/query.hpp"
#include "plan/column_names.hpp"

namespace sparkwatch {

// What stays the same in each run of a query: its tables, keys and operators, without expression ids, literals, run
// numbers or join strategies. For a job without SQL, the calls that made its stages.
using Traits = std::set<std::string>;
Traits traits_of(const Query& query, const Plan& initial_plan, const ColumnNames& names);

// Eight hex digits.
std::string query_shape(const Traits& traits);
// This one parses the initial plan, so call it once.
std::string query_shape(const Query& query);

// Tables and scripts are often named after the day or the run: orders_20270102, tmp_9f3c2a71. Gives the other words,
// each followed by a space.
std::string without_run_marks(std::string_view name);

}  // namespace sparkwatch
