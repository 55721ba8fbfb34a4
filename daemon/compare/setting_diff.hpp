#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/run.hpp"

namespace sparkwatch::compare {

// The first few values that each tuning setting had, over several applications or runs.
using SettingValues = std::map<std::string, std::set<std::string>>;

// Keys that `values` has already are left as they are.
void fill_in_settings(SettingValues& values, const Properties& properties);
void merge_settings(SettingValues& whole, SettingValues part);

struct SettingChange {
  std::string key;
  std::optional<std::string> before;  // empty if it was not set; several values are joined by commas
  std::optional<std::string> after;
  bool operator==(const SettingChange&) const = default;
};

// By key. "2g" and "2048m" are the same value, as are "true" and "TRUE".
std::vector<SettingChange> setting_diff(const SettingValues& before, const SettingValues& after);

}  // namespace sparkwatch::compare
