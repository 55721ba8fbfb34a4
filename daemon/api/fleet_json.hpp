#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "store/fleet.hpp"

namespace sparkwatch {

// For the API, which has a route of its own for a job's runs.
std::string jobs_answer(Database& database, const FleetFilter& filter);

// The same with each job's runs and their findings, piece by piece.
void write_jobs_report(Database& database, const Fleet& fleet, const std::vector<std::string>& unread,
                       const std::function<void(std::string_view)>& write);

}  // namespace sparkwatch
