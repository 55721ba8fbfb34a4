#pragma once

#include <cstdint>

#include "model/units.hpp"

namespace sparkwatch {

// The oldest findings are removed once either limit is passed.
struct Retention {
  int64_t max_age_ms = 30 * kDayMs;
  int64_t max_bytes = 512 * kMiB;
};

}  // namespace sparkwatch
