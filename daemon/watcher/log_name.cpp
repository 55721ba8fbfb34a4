#include "watcher/log_name.hpp"

namespace sparkwatch {

std::string_view relative_path(std::string_view root, std::string_view path) {
  path.remove_prefix(root.size());
  return path.starts_with('/') ? path.substr(1) : path;
}

std::string_view log_name(std::string_view root, const LogLocation& log, std::string& storage) {
  std::string_view name = relative_path(root, log.path);
  if (log.layout == Layout::databricks) return storage = join_path(std::string(name), "eventlog");
  if (name.empty()) {
    name = std::string_view(log.path).substr(0, log.path.find_last_not_of('/') + 1);
    name.remove_prefix(name.rfind('/') + 1);
  }
  return log.layout == Layout::single ? without_log_suffixes(name) : name;
}

}  // namespace sparkwatch
