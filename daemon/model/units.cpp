#include "model/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>

namespace sparkwatch {
namespace {

struct Scale {
  std::string_view suffix;
  int64_t factor;
};

// Largest first; the first spelling of each factor is the one that is written.
constexpr int64_t kTiB = 1024 * kGiB;
constexpr auto kSizeSuffixes = std::to_array<Scale>({{"TB", kTiB},
                                                     {"t", kTiB},
                                                     {"tib", kTiB},
                                                     {"GB", kGiB},
                                                     {"g", kGiB},
                                                     {"gib", kGiB},
                                                     {"MB", kMiB},
                                                     {"m", kMiB},
                                                     {"mib", kMiB},
                                                     {"KB", kKiB},
                                                     {"k", kKiB},
                                                     {"kib", kKiB},
                                                     {"B", 1}});
constexpr auto kDurationSuffixes = std::to_array<Scale>(
    {{"d", kDayMs}, {"h", kHourMs}, {"m", kMinuteMs}, {"min", kMinuteMs}, {"s", kSecondMs}, {"ms", 1}});

std::optional<int64_t> parse_scaled(std::string_view text, std::span<const Scale> scales, std::optional<int64_t> bare) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;
  std::string_view suffix(rest, text.data() + text.size());
  if (suffix.starts_with(' ')) suffix.remove_prefix(1);
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::optional<int64_t> factor;
  if (suffix.empty()) factor = number == 0 ? 1 : bare;
  for (const Scale& scale : scales) {
    if (std::ranges::equal(suffix, scale.suffix, {}, lower, lower)) factor = scale.factor;
  }
  if (!factor) return std::nullopt;
  const double value = number * static_cast<double>(*factor);
  return std::abs(value) < 0x1p62 ? std::optional(std::llround(value)) : std::nullopt;
}

std::string as_setting(int64_t value, std::span<const Scale> scales) {
  if (value == 0) return "0";
  const auto scale = std::ranges::find_if(scales, [&](const Scale& each) { return value % each.factor == 0; });
  return fmt::format("{}{}", value / scale->factor, scale->suffix);
}

// Two significant digits below ten, whole numbers from there.
std::string rounded(double value) { return fmt::format("{:.{}f}", value, std::abs(value) < 9.95 ? 1 : 0); }

std::string in_largest_unit(double value, double step, std::span<const std::string_view> units) {
  size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  return rounded(value).append(units[unit]);
}

}  // namespace

std::string format_bytes(int64_t bytes) {
  constexpr auto kUnits = std::to_array<std::string_view>({" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"});
  return bytes < 1000 ? fmt::format("{} B", bytes) : in_largest_unit(static_cast<double>(bytes), 1024, kUnits);
}

std::string format_duration(int64_t ms) {
  if (ms < kSecondMs) return fmt::format("{} ms", ms);
  const int64_t seconds = ms / kSecondMs + (ms % kSecondMs >= 500 ? 1 : 0);
  if (seconds < 60) return rounded(static_cast<double>(ms) / kSecondMs) + " s";
  if (seconds < 3600) return fmt::format("{}m {}s", seconds / 60, seconds % 60);
  return fmt::format("{}h {}m", seconds / 3600, seconds % 3600 / 60);
}

std::string format_count(int64_t count) {
  constexpr auto kUnits = std::to_array<std::string_view>({"", "K", "M", "B", "T"});
  if (count < 1000) return fmt::to_string(count);
  if (count < 100'000) return fmt::format("{},{:03}", count / 1000, count % 1000);
  return in_largest_unit(static_cast<double>(count), 1000, kUnits);
}

std::string format_ratio(double ratio) {
  return (ratio < 1000 ? rounded(ratio) : format_count(std::llround(std::min(ratio, 0x1p62)))) + "x";
}

std::string format_percent(double share) {
  // Rounding must not turn "nearly all" into "all".
  if (share > 0.99 && share < 1) return fmt::format("{:g}%", std::floor(share * 10'000) / 100);
  return fmt::format("{:.0f}%", share * 100);
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::optional<int64_t> parse_size(std::string_view text, std::optional<int64_t> bare_unit) {
  return parse_scaled(text, kSizeSuffixes, bare_unit);
}

std::optional<int64_t> parse_duration_ms(std::string_view text, std::optional<int64_t> bare_unit) {
  return parse_scaled(text, kDurationSuffixes, bare_unit);
}

std::string size_setting(int64_t bytes) { return as_setting(bytes, kSizeSuffixes); }

std::string duration_setting(int64_t ms) { return as_setting(ms, kDurationSuffixes); }

}  // namespace sparkwatch
