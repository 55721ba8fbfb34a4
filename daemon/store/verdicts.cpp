#include "store/verdicts.hpp"

#include <utility>

#include "pipeline/acceptance.hpp"
#include "store/finding_table.hpp"

namespace sparkwatch {

std::vector<RunVerdict> judge_some_runs(Database& database, const AnalysisOptions& options, Timestamp whole_since) {
  std::vector<RunVerdict> verdicts;
  for (auto& [figures, origin, regressed] : take_unjudged(database, whole_since)) {
    RunVerdict verdict{load_run(database, figures.key).value(), std::move(origin), std::nullopt, regressed};
    const Run& run = verdict.stored.run;
    const JobHistory history = load_history(database, figures.key, figures.started_at, figures.work);
    const Tuning tuning = options.tuning(run);
    verdict.regression = find_regression(run, figures, history, tuning);
    if (verdict.regression) apply_acceptances({&*verdict.regression, 1}, run.job, tuning, run.latest_event_at);
    if (regressed != verdict.regression.has_value()) save_verdict(database, figures.key, !regressed);
    if (verdict.regression && verdict.stored.listed) save_slow_run(database, figures.key, *verdict.regression);
    if (!verdict.regression && regressed) delete_finding(database, figures.key, slow_run_id(run));
    verdicts.push_back(std::move(verdict));
  }
  return verdicts;
}

void save_slow_run(Database& database, uint64_t run_key, const Finding& finding) {
  save_finding(database, {.run_key = run_key,
                          .finding = finding,
                          .state = finding.provisional ? FindingState::open : FindingState::closed,
                          .progress = {{.severity = finding.severity, .observed_at = finding.observed_at}}});
}

}  // namespace sparkwatch
