#pragma once

#include "app/daemon_state.hpp"
#include "web/server.hpp"

namespace sparkwatch {

// GET /api/v1/findings. `state` is null while it cannot be opened.
Response list_findings(DaemonState* state, const Request& request);

}  // namespace sparkwatch
