#pragma once

#include <string>

#include "pipeline/watch.hpp"
#include "recorder/daemon_state.hpp"

namespace sparkwatch {

// Judges stored runs by their jobs' histories, for a short while. Returns whether there is more to do.
//
// A backlog is read newest first, so a run waits for its verdict until no log does, or on a daemon that is never idle,
// until no older run of its job has come in for a while. One that comes even later has it judged again.
bool judge_by_history(DaemonState& state, const WatchStatus& watch);

std::string slow_run_text(const NotificationRule& rule, Finding finding, const Run& run);

}  // namespace sparkwatch
