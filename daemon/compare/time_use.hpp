#pragma once

#include "model/query.hpp"
#include "model/summary.hpp"

namespace sparkwatch::compare {

// Of a query that has ended and still has its tasks.
TimeUse time_use_of(const Run& run, const Query& query);

}  // namespace sparkwatch::compare
