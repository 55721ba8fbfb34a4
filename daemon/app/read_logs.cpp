#include "app/read_logs.hpp"

#include <fmt/format.h>

namespace sparkwatch {

bool read_logs(std::span<const std::string> paths, const AnalysisOptions& options, Console& console,
               const decltype(BatchHandlers::open)& open) {
  bool all_read = true;
  const auto on_problem = [&](const InputProblem& problem) {
    const std::string message = fmt::format("{}: {}", problem.path, problem.cause);
    problem.harmless ? console.warn(message) : console.error(message);
    all_read &= problem.harmless;
  };
  const auto on_progress = [&](int64_t done, int64_t total) { console.progress(done, total); };
  analyze_paths(paths, options, {.open = open, .on_problem = on_problem, .on_progress = on_progress});
  return all_read;
}

}  // namespace sparkwatch
