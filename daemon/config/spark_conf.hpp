#pragma once

#include <string>

#include "remote/store_settings.hpp"

namespace sparkwatch {

// A spark-defaults.conf. Everything here throws UsageError.
class SparkConf {
 public:
  explicit SparkConf(std::string path);

  [[nodiscard]] bool names_log_directory() const;
  // The location in spark.history.fs.logDirectory, or else in spark.eventLog.dir.
  [[nodiscard]] std::string log_directory() const;
  [[nodiscard]] const StoreSettings& stores() const { return settings_; }

 private:
  std::string path_;
  StoreSettings settings_;
};

}  // namespace sparkwatch
