#include "remote/rclone_remote.hpp"

#include "remote/cloud_remote.hpp"

namespace sparkwatch {

void check_bucket(const StoreUrl& url) { check_bucket_name(url, url.authority, "bucket"); }

RcloneRemote configured_remote(const std::string& location) {
  const size_t colon = location.find(':');
  const std::string top = location.substr(0, colon + (location[colon + 1] == '/' ? 2 : 1));
  return {.top = top, .fs = top};
}

}  // namespace sparkwatch
