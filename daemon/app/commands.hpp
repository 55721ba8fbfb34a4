#pragma once

#include "app/command_line.hpp"

namespace sparkwatch {

namespace exit_status {
constexpr int kDone = 0;
constexpr int kFindingReached = 1;
constexpr int kBadUsage = 2;
constexpr int kUnreadInput = 3;
constexpr int kFailed = 4;
constexpr int kClosedPipe = 141;  // what a shell reports for a process that SIGPIPE ended
}  // namespace exit_status

// Returns the exit status, or throws with a message for the user.
int run(const Invocation& invocation);

}  // namespace sparkwatch
