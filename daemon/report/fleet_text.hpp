#pragma once

#include <string>

#include "store/fleet.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {

std::string fleet_text(const Fleet& fleet, const std::string& currency, const Terminal& terminal);
std::string fleet_markdown(const Fleet& fleet, const std::string& currency, int64_t unread_inputs);
// One row for each job, with plain numbers.
std::string fleet_csv(const Fleet& fleet);

}  // namespace sparkwatch
