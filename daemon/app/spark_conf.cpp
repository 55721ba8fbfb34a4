#include "app/spark_conf.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <map>
#include <sstream>

#include "app/user_input.hpp"

namespace sparkwatch {
namespace {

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

}  // namespace

std::string log_directory_from(const std::string& spark_conf_path) {
  const std::string text = read_settings_file(spark_conf_path);
  if (text.find('\0') != std::string::npos) throw UsageError(spark_conf_path + " is not UTF-8 text, which Spark needs");
  auto properties = read_properties(text);
  for (const char* key : {"spark.history.fs.logDirectory", "spark.eventLog.dir"}) {
    try {
      if (!properties[key].empty()) return local_path(properties[key]);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}: {}", spark_conf_path, key, error.what()));
    }
  }
  throw UsageError(spark_conf_path + " sets neither spark.history.fs.logDirectory nor spark.eventLog.dir");
}

std::string local_path(const std::string& location) {
  if (location.find(":/") == std::string::npos) return location;
  std::string scheme;
  std::string host;
  std::string path;
  if (!RE2::FullMatch(location, "([A-Za-z][A-Za-z0-9+.-]+):(?://([^/]*))?(/.*)?", &scheme, &host, &path))
    return location;
  // The rest of the URL is not repeated, since it can hold a key.
  if (!RE2::FullMatch(scheme, "(?i)file")) {
    throw UsageError(fmt::format(
        "cannot read {}:// locations: only local paths are supported, so mount or copy the logs and give that path",
        scheme));
  }
  if (!host.empty() && host != "localhost") {
    throw UsageError(fmt::format("{} names the host `{}`; a local path has three slashes: file:///{}{}", location, host,
                                 host, path));
  }
  return path;
}

}  // namespace sparkwatch
