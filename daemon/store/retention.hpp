#pragma once

#include <cstdint>

#include "model/task.hpp"
#include "model/units.hpp"

namespace sparkwatch {

class Database;

// Findings, queries and applications are removed once either limit is passed.
struct Retention {
  int64_t max_age_ms = 30 * kDayMs;
  int64_t max_bytes = 512 * kMiB;
};

// Removes one small batch of what is past the limits, and returns whether there was any.
bool trim(Database& database, const Retention& retention, Timestamp now);

}  // namespace sparkwatch
