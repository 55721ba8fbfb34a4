#include "app/compare_command.hpp"

#include <unistd.h>

#include "api/comparison_json.hpp"
#include "app/commands.hpp"
#include "app/read_logs.hpp"
#include "report/profiler.hpp"
#include "report/report.hpp"
#include "text/comparison_markdown.hpp"
#include "text/comparison_text.hpp"

namespace sparkwatch {

int run_compare(const std::string& before_path, const std::string& after_path, AnalysisOptions options,
                const Invocation& given) {
  options.max_shapes = compare::kMostShapes;
  Console console;
  const auto profile_of = [&](const std::string& path) {
    compare::Profile profile;
    const auto open = [&](const std::string& log_path) { return compare::profiler(profile, log_path); };
    for (const InputProblem& problem : read_logs({&path, 1}, options, console, open)) {
      profile.unread.push_back(unread_sentence(problem));
    }
    return profile;
  };
  compare::Profile before = profile_of(before_path);
  compare::Profile after = profile_of(after_path);
  if (before.runs.empty() || after.runs.empty()) return exit_status::kUnreadInput;
  const compare::Comparison comparison = compare::compare_profiles(before, after);
  const compare::Gate gate{given.fail_on, given.max_rises};
  console.write(given.json       ? comparison_json(comparison)
                : given.markdown ? comparison_markdown(comparison, gate)
                                 : comparison_text(comparison, Terminal::of(STDOUT_FILENO)));
  const std::vector<std::string> failures = gate.failures(comparison);
  for (const std::string& failure : failures) console.error(failure);
  if (!before.unread.empty() || !after.unread.empty()) return exit_status::kUnreadInput;
  return failures.empty() ? exit_status::kDone : exit_status::kFindingReached;
}

}  // namespace sparkwatch
