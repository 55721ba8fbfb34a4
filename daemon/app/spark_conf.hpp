#pragma once

#include <string>

namespace sparkwatch {

// Where a spark-defaults.conf says the logs are: spark.history.fs.logDirectory, or else spark.eventLog.dir.
// Both functions throw UsageError.
std::string log_directory_from(const std::string& spark_conf_path);

// The path that a `file:` URL names; a path stays as it is. Other schemes are refused.
std::string local_path(const std::string& location);

}  // namespace sparkwatch
