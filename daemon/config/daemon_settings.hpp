#pragma once

#include <string>
#include <vector>

#include "config/daemon_config.hpp"
#include "exporters/alerts/sighting.hpp"

namespace sparkwatch {

// Absolute and without a final slash, so that every way to type a directory gives its logs the same keys.
std::string directory_key(const std::string& path);

// A configuration, made ready for use. A reload makes a new one.
struct DaemonSettings {
  explicit DaemonSettings(DaemonConfig loaded);

  // The innermost directory that holds `path`, which is in the form of `directory_key`.
  [[nodiscard]] WatchedDirectory directory_of(const std::string& path) const;
  [[nodiscard]] Links links_for(const WatchedDirectory& directory) const;

  DaemonConfig config;
  std::vector<std::string> paths;
};

}  // namespace sparkwatch
