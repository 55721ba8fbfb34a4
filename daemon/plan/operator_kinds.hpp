#pragma once

#include <string_view>

#include "model/plan.hpp"

// What tells operators of one role apart.
namespace sparkwatch {

// It has no role, and is none of Spark's operators on groups or on state either.
bool is_unknown(const Node& node);

// The `coalesce` call, as opposed to an engine's merging of small batches.
bool is_coalesce(const Node& node);

bool is_stream_stream_join(const Node& node);
bool is_cogroup(const Node& node);
bool is_reused_exchange(const Node& node);

// A scan that makes its rows up, from the bounds in its text.
bool is_range(const Node& node);

// A Python UDF that adds columns to each row, as opposed to a table function or a function of whole groups.
bool is_scalar_python_udf(const Node& node);
bool sends_single_rows(const Node& python);

bool converts_to_rows(const Node& node);
bool converts_to_columns(const Node& node);

bool runs_user_code(const Node& node);

// Whether the planner added a term of a condition by itself, as opposed to the job asking for it.
bool is_planner_term(std::string_view term);
bool tests_runtime_filter(std::string_view condition);
bool tests_python_udf(std::string_view condition);
bool is_random(std::string_view expression);

}  // namespace sparkwatch
