#pragma once

#include "model/query.hpp"

namespace sparkwatch {

// Adds up each metric over the execution's tasks and driver updates, and works out which stages ran each node.
void fill_figures(Plan& plan, const Query& query);

// For a shuffle: whether this metric is reported by the stage that writes it, and not by the ones that read it.
bool is_write_metric(const Metric& metric);

}  // namespace sparkwatch
