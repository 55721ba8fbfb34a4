#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

namespace sparkwatch {

// A place in a descending order of rows, which later rows and retention leave alone.
struct Cursor {
  int64_t group = INT64_MAX;  // the severity, where the order begins with it
  int64_t value = INT64_MAX;
  int64_t row = INT64_MAX;

  [[nodiscard]] std::string text() const { return fmt::format("{}_{}_{}", group, value, row); }
};

}  // namespace sparkwatch
