#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/yaml_value.hpp"
#include "detectors/detector.hpp"

namespace sparkwatch {

// One key of the configuration, bound to the variable that it sets. The same description reads a file and writes the
// annotated default, so the two cannot drift apart.
struct ConfigKey {
  std::string_view key;
  std::string help;
  std::string shown;  // the variable's value as YAML
  std::function<void(const YamlValue&)> read;
  std::vector<ConfigKey> members;  // for a section, in place of the two above
  std::string_view example;        // YAML, written as a comment
};
using ConfigKeys = std::vector<ConfigKey>;

void read_settings(const YamlValue& mapping, const ConfigKeys& settings);
std::string annotated_yaml(const ConfigKeys& settings);

// Each of these must be above zero.
ConfigKey duration_key(std::string_view key, std::string help, int64_t& ms);
ConfigKey duration_key(std::string_view key, std::string help, std::chrono::milliseconds& duration);
ConfigKey size_key(std::string_view key, std::string help, int64_t& bytes);
ConfigKey count_key(std::string_view key, std::string help, int64_t& count);

ConfigKey text_key(std::string_view key, std::string help, std::string& text);
ConfigKey path_key(std::string_view key, std::string help, std::string& path);
ConfigKey labels_key(std::string_view key, std::string help, std::map<std::string, std::string>& labels);
ConfigKey url_key(std::string_view key, std::string help, std::string& url);

double read_number(const YamlValue& value, Threshold::Type type);
std::string read_pattern(const YamlValue& value);  // an RE2 regular expression
bool read_flag(const YamlValue& value);
std::string read_choice(const YamlValue& value, const std::vector<std::string_view>& choices);
// A relative path starts from the configuration file's directory, and `~/` from the user's home.
std::string read_path(const YamlValue& value);
std::string read_location(const YamlValue& value);  // a path, or a store's URL
std::string read_url(const YamlValue& value);

// Why this is no http or https URL to build on, if it is none.
std::optional<std::string> url_problem(const std::string& url);
std::string yaml_quoted(std::string_view text);

}  // namespace sparkwatch
