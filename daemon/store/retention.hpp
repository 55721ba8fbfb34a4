#pragma once

#include <cstdint>

#include "model/task.hpp"
#include "model/units.hpp"

namespace sparkwatch {

class Database;

// Findings and queries are removed once either limit is passed. History has 13 months and half of the bytes.
struct Retention {
  int64_t max_age_ms = 30 * kDayMs;
  int64_t max_bytes = 512 * kMiB;
};

// The time by which rows age. It follows the wall clock, but only forwards and in bounded steps, so a clock that is
// set far ahead expires next to nothing.
Timestamp retention_clock(Database& database);
void advance_retention_clock(Database& database, const Retention& retention, Timestamp wall_time);

struct Trimmed {
  bool any = false;
  // What went for lack of room, before its age.
  bool early_pages = false;
  bool early_history = false;
};

// Removes one small batch of what is past the limits.
Trimmed trim(Database& database, const Retention& retention);

}  // namespace sparkwatch
