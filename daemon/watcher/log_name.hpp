#pragma once

#include <string>
#include <string_view>

#include "watcher/layout.hpp"

namespace sparkwatch {

// `path` is `root` or lies under it.
std::string_view relative_path(std::string_view root, std::string_view path);

// What identifies a log that was found under `root`, wherever that is mounted: its relative path without codec or
// `.inprogress`, or its own name if it is the root. The result points into `log` or `storage`.
std::string_view log_name(std::string_view root, const LogLocation& log, std::string& storage);

}  // namespace sparkwatch
