#include <spdlog/spdlog.h>

#include <csignal>
#include <system_error>

#include "app/commands.hpp"
#include "app/heap.hpp"
#include "app/logging.hpp"
#include "config/user_input.hpp"

int main(int count, char** arguments) {
  using namespace sparkwatch;
  std::signal(SIGPIPE, SIG_IGN);
  keep_free_memory();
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
