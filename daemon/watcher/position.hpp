#pragma once

#include <compare>
#include <cstdint>

namespace sparkwatch {

// A place in a log that renames, recompression, rollover and the removal of earlier parts leave alone.
struct Position {
  int64_t part = 0;
  int64_t offset = 0;  // after decompression

  auto operator<=>(const Position&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it
};

}  // namespace sparkwatch
