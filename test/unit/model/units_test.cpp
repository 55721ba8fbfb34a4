#include "model/units.hpp"

#include <doctest/doctest.h>

namespace sparkwatch {

TEST_CASE("sizes and durations are read as Spark users type them") {
  CHECK(parse_size("256MB") == 256 * kMiB);
  CHECK(parse_size("64m") == 64 * kMiB);
  CHECK(parse_size("1.5 GiB") == 1536 * kMiB);
  CHECK(parse_size("10485760b") == 10 * kMiB);
  CHECK(parse_size("512", kMiB) == 512 * kMiB);
  CHECK(parse_size("-1") == -1);
  CHECK(parse_duration_ms("5m") == 5 * kMinuteMs);
  CHECK(parse_duration_ms("250MS") == 250);
  CHECK(parse_duration_ms("0") == 0);
}

TEST_CASE("text that is not a size or a duration is refused") {
  for (const char* text : {"", "MB", "12 parsecs", "1,5g", "nan", "inf", "99999999999tb"}) CHECK(!parse_size(text));
  CHECK(!parse_duration_ms("5"));
}

TEST_CASE("figures are written short, and never rounded past their unit") {
  CHECK(format_bytes(999) == "999 B");
  CHECK(format_bytes(1023 * kMiB) == "1.0 GiB");
  CHECK(format_bytes(215 * kMiB) == "215 MiB");
  CHECK(format_duration(9'069) == "9.1 s");
  CHECK(format_duration(59'999) == "1m 0s");
  CHECK(format_duration(2 * kHourMs + 5 * kMinuteMs) == "2h 5m");
  CHECK(format_count(8'080) == "8,080");
  CHECK(format_count(999'999) == "1.0M");
  CHECK(format_percent(0.99974) == "99.97%");
  CHECK(size_setting(1536 * kMiB) == "1536MB");
  CHECK(duration_setting(90'000) == "90s");
}

}  // namespace sparkwatch
