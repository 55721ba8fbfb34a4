#include "model/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>
#include <utility>

namespace sparkwatch {

const char* name_of(SkipReason reason) {
  constexpr std::array kNames{"malformed", "too_long", "too_deep"};
  return kNames.at(static_cast<size_t>(reason));
}

void Run::note_gap(std::string sentence) {
  constexpr size_t kMostGaps = 20;
  if (gaps.size() < kMostGaps && std::ranges::find(gaps, sentence) == gaps.end()) gaps.push_back(std::move(sentence));
}

std::string Run::identity() const { return fmt::format("{}/{}/{}", id, attempt.value_or(""), started_at); }

bool Run::is_shell() const {
  constexpr auto kShells =
      std::to_array<std::string_view>({"Spark shell", "PySparkShell", "SparkR", "Databricks Shell", "Zeppelin"});
  return std::ranges::count(kShells, name) > 0 || name.starts_with("livy-session-");
}

bool Run::spark_at_least(int major, int minor) const {
  std::pair<int, int> version;
  const char* end = spark_version.data() + spark_version.size();
  const auto [dot, error] = std::from_chars(spark_version.data(), end, version.first);
  if (error != std::errc() || dot == end) return true;
  std::from_chars(dot + 1, end, version.second);
  return version >= std::pair(major, minor);
}

}  // namespace sparkwatch
