#pragma once

#include <optional>

#include "exporters/alerts/alert_policy.hpp"

namespace sparkwatch {

// What a verdict on a run tells the alert policy: its regression or overrun, or that it has none. The two share an id,
// so a regression stays with the alert that its overrun raised.
RunUpdate slow_run_update(const SightingContext& context, const Run& run, const std::optional<Finding>& finding,
                          bool found_before);

}  // namespace sparkwatch
