#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace sparkwatch {

class Database;

// JSON by peer and key. The empty peer holds the alert policy's memory. To save empty JSON is to delete the row.
using AlertRows = std::map<std::pair<std::string, uint64_t>, std::string>;

// In place of a peer, for what each job has cost lately.
inline constexpr const char* kCostRows = "costs";
// Likewise, for the problems that have notified lately.
inline constexpr const char* kKnownProblemRows = "known";

AlertRows load_alerts(Database& database);
void save_alerts(Database& database, const AlertRows& changes);

}  // namespace sparkwatch
