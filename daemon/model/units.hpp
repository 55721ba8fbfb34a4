#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sparkwatch {

constexpr int64_t kKiB = 1024;
constexpr int64_t kMiB = 1024 * kKiB;
constexpr int64_t kGiB = 1024 * kMiB;
constexpr int64_t kSecondMs = 1000;
constexpr int64_t kMinuteMs = 60 * kSecondMs;
constexpr int64_t kHourMs = 60 * kMinuteMs;
constexpr int64_t kDayMs = 24 * kHourMs;

// Figures as people read them.
std::string format_bytes(int64_t bytes);  // "215 MiB", "8.6 GiB"
std::string format_duration(int64_t ms);  // "350 ms", "9.1 s", "9m 12s", "2h 5m"
std::string format_count(int64_t count);  // "8,080", "310K", "1.2M"
std::string format_ratio(double ratio);   // "2.5x", "41x"
std::string format_percent(double share);
std::string counted(int64_t count, std::string_view noun);  // "1 task", "12 tasks"

// Figures as Spark users type them, in any case and with or without a space. Sizes are in powers of 1024.
// A bare number is multiplied by `bare_unit`; where that is empty, only 0 may be bare.
std::optional<int64_t> parse_size(std::string_view text, std::optional<int64_t> bare_unit = 1);  // "256MB", "1.5g"
std::optional<int64_t> parse_duration_ms(std::string_view text, std::optional<int64_t> bare_unit = {});  // "5m"

// The inverse of those two, for a value to put in a setting.
std::string size_setting(int64_t bytes);   // "256MB"
std::string duration_setting(int64_t ms);  // "5m"

}  // namespace sparkwatch
