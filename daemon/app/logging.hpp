#pragma once

#include <cstdint>

namespace sparkwatch {

enum class LogStyle : uint8_t {
  command,  // "warning: ..."
  daemon,   // with the time as well
};

// Points spdlog's default logger at standard error. Every message is made printable, so callers need not.
void start_logging(LogStyle style);

}  // namespace sparkwatch
