#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "remote/store_settings.hpp"

namespace pugi {
class xml_node;
}

namespace sparkwatch {

// Hadoop's settings as Spark would see them: core-site.xml and hdfs-site.xml, then spark.hadoop.*.
// Everything here throws std::invalid_argument for settings that Hadoop would refuse too.
class HadoopConf {
 public:
  // `folder` may be empty.
  HadoopConf(const std::filesystem::path& folder, const StoreSettings& settings);
  // From HADOOP_CONF_DIR, or else YARN_CONF_DIR.
  static HadoopConf of_environment(const StoreSettings& settings);

  // Trimmed, with each ${variable} filled in. Empty if it is not set.
  [[nodiscard]] std::string get(const std::string& key) const;
  [[nodiscard]] std::vector<std::string> get_list(const std::string& key) const;
  // Those that have a value and start with `prefix`.
  [[nodiscard]] std::vector<std::string> keys_under(const std::string& prefix) const;

 private:
  void read_file(const std::filesystem::path& file);
  void read_element(const pugi::xml_node& element, const std::filesystem::path& file);
  void include(const pugi::xml_node& element, const std::filesystem::path& file);
  [[nodiscard]] std::optional<std::string> variable(const std::string& name) const;

  std::map<std::string, std::string> values_;
  std::set<std::string> final_keys_;
  int files_read_ = 0;
};

// Empty if it is not set.
std::string environment_value(const char* name);

// Who we are to a cluster without Kerberos. Empty if this user has no name, as in many containers.
std::string hadoop_user_name();

// Where the History Server finds a directory that has no scheme: on fs.defaultFS.
std::string on_default_file_system(const std::string& directory, const StoreSettings& settings);

}  // namespace sparkwatch
