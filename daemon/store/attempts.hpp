#pragma once

#include <string>
#include <vector>

#include "store/run_table.hpp"

// An application's runs, found by the id that Spark gave it.
namespace sparkwatch {

// The latest start first.
std::vector<StoredRun> load_attempts(Database& database, const std::string& application_id);

// Whether its log is still being read, or it is yet to be compared with its job's history.
bool awaits_findings(Database& database, uint64_t run_key);

// Whether the log of another attempt lies beside this run's, and has not been read as far as its start.
bool has_unread_attempt(Database& database, const StoredRun& stored);

}  // namespace sparkwatch
