#pragma once

#include <optional>

#include "api/json_writer.hpp"
#include "report/spool.hpp"
#include "store/fleet.hpp"

namespace sparkwatch {

// The members of the one-file report's data that are about jobs. `history` is empty if each log is judged by itself.
void write_fleet_pages(Database& database, const std::optional<FleetFilter>& history, JsonWriter& json,
                       const Sink& write);

}  // namespace sparkwatch
