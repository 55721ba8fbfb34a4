#include "text/time_text.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "model/units.hpp"

namespace sparkwatch {

std::string format_time(Timestamp time) {
  constexpr Timestamp kEndOfYear9999 = 253402300799999;
  time = std::clamp<Timestamp>(time, 0, kEndOfYear9999);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(static_cast<std::time_t>(time / kSecondMs)), time % kSecondMs);
}

std::string format_day(Timestamp time) {
  const std::string text = format_time(time);
  return text.substr(0, text.find('T'));
}

}  // namespace sparkwatch
