#pragma once

#include "model/query.hpp"

namespace sparkwatch {

// Adds up each metric over the execution's tasks and driver updates, and works out which stages ran each node.
void fill_figures(Plan& plan, const Query& query);

}  // namespace sparkwatch
