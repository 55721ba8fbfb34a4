#pragma once

#include <string>

#include "model/execution.hpp"

namespace sparkwatch {

// Eight hex digits that are the same for each run of a query: made of its tables, keys and operators, without
// expression ids, literals, run numbers or join strategies. It parses the initial plan, so call it once.
std::string query_shape(const Execution& execution);

}  // namespace sparkwatch
