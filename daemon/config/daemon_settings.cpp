#include "config/daemon_settings.hpp"

#include <algorithm>
#include <filesystem>

#include "remote/location.hpp"

namespace sparkwatch {

std::string directory_key(const std::string& path) {
  if (is_remote(path)) return path;
  return (std::filesystem::absolute(path) / "").lexically_normal().parent_path();
}

namespace {

WatchedDirectory innermost_of(const std::vector<WatchedDirectory>& directories, const std::string& path) {
  WatchedDirectory innermost;
  for (const WatchedDirectory& directory : directories) {
    const bool holds = path == directory.path || path.starts_with(directory.path + "/");
    if (holds && directory.path.size() > innermost.path.size()) innermost = directory;
  }
  return innermost;
}

}  // namespace

DaemonSettings::DaemonSettings(DaemonConfig loaded) : config(std::move(loaded)) {
  for (WatchedDirectory& directory : config.directories) {
    directory.path = directory_key(directory.path);
    for (auto& [name, value] : directory.labels) value = label_value(value);
    if (std::ranges::count(paths, directory.path) == 0) paths.push_back(directory.path);
  }
  config.analysis.mapped_properties = config.labels.properties();
  const auto directory_labels = [directories = config.directories](const std::string& log_path) {
    return innermost_of(directories, directory_key(log_path)).labels;
  };
  config.analysis.labeller = [own = std::make_shared<const Labeller>(config.labels, directory_labels)] { return own; };
}

WatchedDirectory DaemonSettings::directory_of(const std::string& path) const {
  return innermost_of(config.directories, path);
}

Links DaemonSettings::links_for(const WatchedDirectory& directory) const {
  const std::string& own = directory.history_server_url;
  return {.own = base_url(config.server.external_url),
          .history_server = base_url(own.empty() ? config.history_server_url : own)};
}

}  // namespace sparkwatch
