#pragma once

#include <span>
#include <string>

#include "app/command_line.hpp"
#include "config/daemon_config.hpp"

namespace sparkwatch {

int run_jobs(std::span<const std::string> paths, const DaemonConfig& config, const Invocation& given);

}  // namespace sparkwatch
