#include "plan/spark_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "plan/expressions.hpp"

namespace sparkwatch {
namespace {

std::string written(const SparkSetting& setting, int64_t value) {
  if (setting.type == SparkSetting::Type::flag) return value != 0 ? "true" : "false";
  if (setting.type == SparkSetting::Type::seconds) return fmt::format("{}s", value);
  // Spark hands a heap size to the JVM as it stands, and the JVM refuses "2GB".
  if (setting.type == SparkSetting::Type::heap)
    return value % kGiB == 0 ? fmt::format("{}g", value / kGiB) : fmt::format("{}m", value / kMiB);
  return setting.type == SparkSetting::Type::number || value < 0 ? fmt::to_string(value) : size_setting(value);
}

}  // namespace

bool is_tuning_setting(std::string_view key) {
  // Each Spark job's start repeats every property.
  static const auto kKeys = [] {
    std::unordered_set<std::string_view> keys;
    for (const SparkSetting& setting : spark::kSettings) keys.insert(setting.key);
    return keys;
  }();
  return key.starts_with("spark.sql.adaptive.") || kKeys.contains(key);
}

std::optional<int64_t> SparkSettings::given(const SparkSetting& setting) const {
  const std::string_view text = trimmed(property(run, query, setting.key).value_or(""));
  if (text.empty()) return std::nullopt;
  if (setting.type == SparkSetting::Type::flag) return text.front() == 't' || text.front() == 'T' ? 1 : 0;
  if (setting.type == SparkSetting::Type::seconds) {
    const std::optional<int64_t> ms = parse_duration_ms(text, kSecondMs);
    return ms ? std::optional(*ms / kSecondMs) : std::nullopt;
  }
  // People switch a size limit off with a huge number, and advice must still be able to multiply it.
  constexpr int64_t kMost = int64_t{1} << 50;
  const std::optional<int64_t> value = parse_size(text, setting.type == SparkSetting::Type::heap ? kMiB : 1);
  return value ? std::optional(std::clamp(*value, -kMost, kMost)) : std::nullopt;
}

Proposal SparkSettings::propose(const SparkSetting& setting, int64_t value) const {
  const std::optional<int64_t> present = given(setting);
  return {{std::string(setting.key), written(setting, value)},
          present ? std::optional(written(setting, *present)) : std::nullopt};
}

std::string SparkSettings::size_text(const SparkSetting& setting) const {
  return format_bytes((*this)[setting]) + (given(setting) ? "" : " (Spark's default)");
}

bool SparkSettings::is_local() const { return run.executors.size() == 1 && run.executors.front().id == "driver"; }

int64_t round_size_down(int64_t bytes, int64_t least) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max(bytes, least))));
}

}  // namespace sparkwatch
