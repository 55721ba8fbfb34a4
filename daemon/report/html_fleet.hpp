#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "api/json_writer.hpp"
#include "report/spool.hpp"
#include "store/fleet.hpp"

namespace sparkwatch {

// The members of the one-file report's data that are about jobs. `history` is empty if each log is judged by itself.
// Returns the keys of the runs to which the front page and the jobs' top fixes link.
std::set<uint64_t> write_fleet_pages(Database& database, const std::optional<FleetFilter>& history, JsonWriter& json,
                                     const Sink& write);

}  // namespace sparkwatch
