#include <spdlog/spdlog.h>

#include <csignal>
#include <system_error>

#include "app/commands.hpp"
#include "app/logging.hpp"
#include "config/user_input.hpp"

// jemalloc's settings. A thread gives freed memory back soon, so that a daemon shrinks after a large log.
extern "C" const char* const malloc_conf = "background_thread:true,dirty_decay_ms:250,narenas:2";

int main(int count, char** arguments) {
  using namespace sparkwatch;
  std::signal(SIGPIPE, SIG_IGN);
  start_logging(LogStyle::command);
  try {
    return run(parse_command_line(count, arguments));
  } catch (const std::exception& error) {
    const auto* system = dynamic_cast<const std::system_error*>(&error);
    if (system != nullptr && system->code() == std::errc::broken_pipe) return exit_status::kClosedPipe;
    spdlog::error(std::string_view(error.what()));
    return dynamic_cast<const UsageError*>(&error) != nullptr ? exit_status::kBadUsage : exit_status::kFailed;
  }
}
