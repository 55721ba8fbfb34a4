#include "config/spark_conf.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <sstream>

#include "config/user_input.hpp"
#include "remote/hadoop_conf.hpp"
#include "remote/location.hpp"

namespace sparkwatch {
namespace {

constexpr std::array kLogDirectoryKeys{"spark.history.fs.logDirectory", "spark.eventLog.dir"};

// The file is in Java's properties format, and the last value of a key counts.
std::map<std::string, std::string> read_properties(std::string text) {
  const auto bytes = RE2::Latin1;
  RE2::Replace(&text, RE2("^\xef\xbb\xbf", bytes), "");
  RE2::GlobalReplace(&text, RE2("\r\n?", bytes), "\n");
  RE2::GlobalReplace(&text, RE2(R"((?m)^[ \t]*[#!].*$)", bytes), "");
  RE2::GlobalReplace(&text, RE2(R"(\\\n[ \t]*)", bytes), "");
  const RE2 entry(R"(\s*([^\s=:]+)\s*[=:]?\s*(.*?)\s*)", bytes);
  const RE2 escape(R"(\\(.))", bytes);
  std::map<std::string, std::string> properties;
  std::istringstream lines(text);
  for (std::string line, key, value; std::getline(lines, line);) {
    if (!RE2::FullMatch(line, entry, &key, &value)) continue;
    RE2::GlobalReplace(&value, escape, R"(\1)");
    properties[key] = value;
  }
  return properties;
}

// Spark fills in ${env:NAME} and ${other.key} in its own settings.
std::string with_references_filled(std::string value, const StoreSettings& settings) {
  constexpr int kMostReferences = 20;
  const RE2 pattern(R"((\$\{(env:)?([^\s}]+)\}))", RE2::Latin1);
  std::string reference;
  std::string prefix;
  std::string name;
  for (int count = 0; RE2::PartialMatch(value, pattern, &reference, &prefix, &name); ++count) {
    const std::string filling = prefix.empty() ? settings.spark(name) : environment_value(name.c_str());
    if (filling.empty()) throw UsageError(fmt::format("it refers to {}, which is not set", reference));
    if (count == kMostReferences) throw UsageError(fmt::format("{} refers to itself", reference));
    value.replace(value.find(reference), reference.size(), filling);
  }
  return value;
}

}  // namespace

SparkConf::SparkConf(std::string path) : path_(std::move(path)) {
  const std::string text = read_settings_file(path_);
  if (text.find('\0') != std::string::npos) throw UsageError(path_ + " is not UTF-8 text, which Spark needs");
  settings_.spark_properties = read_properties(text);
}

bool SparkConf::names_log_directory() const {
  return std::ranges::any_of(kLogDirectoryKeys, [&](const char* key) { return !settings_.spark(key).empty(); });
}

std::string SparkConf::log_directory() const {
  for (const char* key : kLogDirectoryKeys) {
    if (settings_.spark(key).empty()) continue;
    try {
      const std::string typed = with_references_filled(settings_.spark(key), settings_);
      // A driver takes a bare path as a local one, but the History Server does not.
      return normal_location(key == kLogDirectoryKeys.front() ? on_default_file_system(typed, settings_) : typed);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}: {}", path_, key, error.what()));
    }
  }
  throw UsageError(path_ + " sets neither spark.history.fs.logDirectory nor spark.eventLog.dir");
}

}  // namespace sparkwatch
