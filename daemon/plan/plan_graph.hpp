#pragma once

#include "model/plan.hpp"

namespace sparkwatch {

// Gives nodes their roles and marks the copies. Then numbers them and draws edges as Spark 4.1's History Server does.
void build_graph(Plan& plan);

}  // namespace sparkwatch
