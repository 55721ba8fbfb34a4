#pragma once

#include <span>
#include <string>

#include "exporters/alerts/alert.hpp"
#include "exporters/alerts/daily_costs.hpp"
#include "exporters/alerts/known_problems.hpp"

namespace sparkwatch {

// The body of a POST to /api/v2/alerts.
std::string alertmanager_json(std::span<const Notice> notices);

// These are part of the state's schema: a change needs a migration. The readers throw on a bad row.
std::string stored_json(const Alert& alert);
std::string stored_json(const DailyCosts& costs);
std::string stored_json(const Delivery& delivery);
std::string stored_json(const KnownProblem& problem);
KnownProblem read_known_problem(const std::string& json);
DailyCosts read_costs(const std::string& json);
Alert read_alert(const std::string& json);
Delivery read_delivery(const std::string& json);

}  // namespace sparkwatch
