#pragma once

#include <string>

#include "config/daemon_config.hpp"

namespace sparkwatch {

// The built-in defaults with the file's changes. Throws UsageError, naming the file and line.
DaemonConfig read_config(const std::string& path);

// The built-in defaults as an annotated file: the text of config/sparkwatch.yaml.
std::string default_config_text();

}  // namespace sparkwatch
