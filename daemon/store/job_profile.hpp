#pragma once

#include <cstdint>
#include <optional>

#include "compare/growth.hpp"
#include "compare/sizing.hpp"

namespace sparkwatch {

class Database;

// What a job's recent good runs say of it. That can take thousands of rows, so it is stored along with their verdicts.
struct JobProfile {
  std::optional<int64_t> usual_ms;  // their median
  std::optional<compare::Sizing> sizing;
  std::optional<compare::Growth> growth;
};

void update_profile(Database& database, int64_t job);
// As of the last update, or worked out now if there has been none.
JobProfile load_profile(Database& database, int64_t job);

}  // namespace sparkwatch
