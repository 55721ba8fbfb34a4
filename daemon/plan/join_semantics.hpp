#pragma once

#include "plan/operators.hpp"

// What a join does with its rows, which decides the rewrites that keep its result.
namespace sparkwatch {

// Whether a row of this side is in the result even if it matches nothing.
bool keeps_unmatched(const Join& join, Side side);

// A semi, anti or existence join: it asks only whether the right side has a match, and not how many.
bool only_tests_for_a_match(const Join& join);

// Whether a null key matches a null key, as with `<=>`.
bool matches_nulls(const Join& join);

// The anti join of a NOT IN. Spark always broadcasts its right side, since one null there empties the result.
bool is_not_in(const Node& node);

// The aggregate with which Spark builds a bloom filter from one side of a join.
bool builds_runtime_filter(const Node& aggregate);

// The operator above a join that needs all the rows of each key in one task, however the join is done. It is a window,
// or an aggregate that collects its rows. kNoNode if there is none before the next shuffle.
NodeIndex regroups_rows_of(const Plan& plan, NodeIndex join);

}  // namespace sparkwatch
