#pragma once

#include <string>
#include <vector>

#include "store/run_table.hpp"

namespace sparkwatch::mcp {

std::string run_explanation(Database& database, const StoredRun& stored);

// Some runs of the same job that started before it, the latest first.
std::vector<StoredRun> earlier_runs(Database& database, const Run& run);

}  // namespace sparkwatch::mcp
