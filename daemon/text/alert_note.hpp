#pragma once

#include <string>

#include "pipeline/notification_rule.hpp"

namespace sparkwatch {

// Says that a warning stays below what notifies, and names the setting. Empty for every other finding.
std::string alert_note(const NotificationRule& rule, const Finding& finding);

// "lost less than alerts.min_lost (1m)"
std::string below_minimum_text(const NotificationRule& rule);

}  // namespace sparkwatch
