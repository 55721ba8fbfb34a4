#pragma once

#include <functional>
#include <vector>

#include "pipeline/watch.hpp"
#include "recorder/daemon_state.hpp"
#include "web/server.hpp"

namespace sparkwatch {

// The pages, /api/v1/ and /mcp. `state` gives null while it cannot be opened.
std::vector<Route> api_routes(const std::function<DaemonState*()>& state);

// Which directories are watched, and why one cannot be listed.
Response status_response(const WatchStatus& watch);

}  // namespace sparkwatch
