#include "compare/setting_diff.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "model/text.hpp"
#include "model/units.hpp"
#include "plan/spark_settings.hpp"

namespace sparkwatch::compare {
namespace {

std::string meaning_of(std::string_view key, std::string_view value) {
  std::string plain(trimmed(value));
  std::ranges::transform(plain, plain.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const SparkSetting* known = spark::find_setting(key);
  const bool is_heap = known != nullptr && known->type == SparkSetting::Type::heap;
  const std::optional<int64_t> size = contains(plain, ".") ? std::nullopt : parse_size(plain, is_heap ? kMiB : 1);
  return size ? fmt::to_string(*size) : plain;
}

std::set<std::string> meanings_of(const SettingValues& settings, const std::string& key) {
  std::set<std::string> meanings;
  if (const auto found = settings.find(key); found != settings.end()) {
    for (const std::string& value : found->second) meanings.insert(meaning_of(key, value));
  }
  return meanings;
}

std::optional<std::string> values_text(const SettingValues& settings, const std::string& key) {
  const auto found = settings.find(key);
  return found == settings.end() ? std::nullopt : std::optional(fmt::to_string(fmt::join(found->second, ", ")));
}

}  // namespace

void fill_in_settings(SettingValues& values, const Properties& properties) {
  // A changed setting is printed, and a property that is kept for a label can hold anything.
  for (const auto& [key, value] : properties) {
    if (is_tuning_setting(key)) values.try_emplace(key, std::set{value});
  }
}

void merge_settings(SettingValues& whole, SettingValues part) {
  constexpr size_t kMostValues = 8;
  whole.merge(part);
  for (auto& [key, more] : part) {
    std::set<std::string>& values = whole[key];
    values.merge(more);
    while (values.size() > kMostValues) values.erase(std::prev(values.end()));
  }
}

std::vector<SettingChange> setting_diff(const SettingValues& before, const SettingValues& after) {
  SettingValues both = before;
  both.insert(after.begin(), after.end());
  std::vector<SettingChange> changes;
  for (const auto& [key, values] : both) {
    if (meanings_of(before, key) == meanings_of(after, key)) continue;
    changes.push_back({key, values_text(before, key), values_text(after, key)});
  }
  return changes;
}

}  // namespace sparkwatch::compare
