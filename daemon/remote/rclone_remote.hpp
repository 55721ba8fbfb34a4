#pragma once

#include <string>
#include <vector>

#include "remote/hadoop_conf.hpp"
#include "remote/location.hpp"
#include "remote/rclone_process.hpp"

namespace sparkwatch {

// How rclone is to reach a location.
struct RcloneRemote {
  std::string top;  // the start of the location that `fs` stands for
  std::string fs;   // in rclone's terms
  RcloneEnvironment environment;
  std::vector<std::string> secrets;  // to keep out of messages

  std::string bucket;  // as a message names it; empty for a user's own remote
  bool files_appear_whole = false;
  int64_t files_per_page = 1000;

  int least_version = 60;  // of rclone 1
  std::string least_version_reason = "reading this";
};

// These throw std::invalid_argument if the URL does not name one.
void check_bucket(const StoreUrl& url);
void check_container(const StoreUrl& url);

// From Hadoop's settings for each store, and else from the store's usual chain of credentials. These throw
// std::invalid_argument, also for a setting that says who reads, or by what route, and that rclone cannot follow.
RcloneRemote s3_remote(const std::string& url, const HadoopConf& conf);
RcloneRemote gcs_remote(const std::string& url, const HadoopConf& conf);
RcloneRemote azure_remote(const std::string& url, const HadoopConf& conf);

// NAME:PATH in the user's rclone configuration.
RcloneRemote configured_remote(const std::string& location);

}  // namespace sparkwatch
