#pragma once

#include <functional>
#include <span>
#include <string>

#include "config/daemon_config.hpp"
#include "recorder/daemon_state.hpp"
#include "web/server.hpp"

// The two ways to reach the Model Context Protocol.
namespace sparkwatch {

// Streamable HTTP, without sessions or event streams. `state` gives null while it cannot be opened.
Route mcp_route(const std::function<DaemonState*()>& state);

// A message to a line on standard input and output, until the input ends. Returns the exit status.
int run_mcp(std::span<const std::string> paths, const DaemonConfig& config);

}  // namespace sparkwatch
