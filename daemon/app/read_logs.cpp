#include "app/read_logs.hpp"

#include <fmt/format.h>

namespace sparkwatch {

std::vector<InputProblem> read_logs(std::span<const std::string> paths, const AnalysisOptions& options,
                                    Console& console, const decltype(BatchHandlers::open)& open,
                                    const decltype(BatchHandlers::wants)& wants) {
  std::vector<InputProblem> unread;
  const auto on_problem = [&](const InputProblem& problem) {
    const std::string message = fmt::format("{}: {}", problem.path, problem.cause);
    problem.harmless ? console.warn(message) : console.error(message);
    if (!problem.harmless) unread.push_back(problem);
  };
  const auto on_progress = [&](int64_t done, int64_t total) { console.progress(done, total); };
  analyze_paths(paths, options, {.wants = wants, .open = open, .on_problem = on_problem, .on_progress = on_progress});
  return unread;
}

}  // namespace sparkwatch
