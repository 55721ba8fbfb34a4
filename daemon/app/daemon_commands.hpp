#pragma once

#include <functional>
#include <span>
#include <string>

#include "config/daemon_config.hpp"

// Both return the exit status, and throw a std::exception with a message for the user if they cannot start.
namespace sparkwatch {

// Runs until SIGTERM or SIGINT. `load` is called at the start and on each SIGHUP, and throws if the configuration is
// bad. Call this before any other thread starts.
int run_watch(const std::function<DaemonConfig()>& load);

int run_backtest(std::span<const std::string> paths, const DaemonConfig& config);

}  // namespace sparkwatch
