#include "detectors/history.hpp"

#include <fmt/format.h>

#include <set>

#include "detectors/advice/wording.hpp"
#include "detectors/candidate.hpp"

namespace sparkwatch {

std::string slow_run_id(const Run& run) { return finding_id(run, "regression", "run"); }

Finding slow_run_finding(const Run& run, std::string_view kind, Timestamp observed_at) {
  return {.id = slow_run_id(run),
          .kind = std::string(kind),
          .scope = Scope::job,
          .severity = Severity::warning,
          .observed_at = observed_at,
          .user = run.user};
}

// Its description can hold SQL text, which is never sent anywhere.
std::string query_phrase(const QuerySummary& query) {
  std::set<std::string> tables;
  for (const auto& [fact, count] : query.executed) {
    if (fact.topic == PlanTopic::scan && !fact.table_name.empty()) tables.insert(fact.table_name);
  }
  const std::string name = query.execution_id ? fmt::format("execution {}", *query.execution_id)
                                              : fmt::format("Spark job {}", query.job_id.value_or(0));
  return tables.empty() ? name : fmt::format("{} (on {})", name, named(std::vector(tables.begin(), tables.end()), ""));
}

}  // namespace sparkwatch
