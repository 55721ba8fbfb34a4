#include "detectors/run_inspection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "detectors/pricing.hpp"
#include "model/statistics.hpp"
#include "model/units.hpp"

namespace sparkwatch {

bool RunInspection::waits_for_work() const {
  return run_.serves_users || run_.is_shell() || std::ranges::any_of(outline_.queries(), &QueryOutline::is_batch);
}

Candidate& RunInspection::report(std::string_view cause, std::string_view anchor) {
  Candidate& finding = candidates_.emplace_back();
  finding.id = finding_id(run_, detector_->kind, fmt::format("run {} {}", cause, anchor));
  finding.kind = detector_->kind;
  finding.cause = cause;
  finding.scope = Scope::run;
  finding.observed_at = period().to;
  finding.user = run_.user;
  return finding;
}

void RunInspection::run_check(const Detector& detector, RunCheck& check) {
  detector_ = &detector;
  if (!tuning_.disabled.contains(&detector)) check.conclude(*this);
}

// A fix of some stages saves at most their time, which is known without a replay.
bool RunInspection::could_be_worth_showing(const Fix& fix) const {
  Fix rest = fix;
  rest.stages.clear();
  if (fix.stages.empty() || !rest.empty()) return true;
  int64_t ms = 0;
  for (const StageFix& stage : fix.stages) {
    const auto step = schedule_.by_stage.find(stage_key(stage.stage_id, stage.attempt));
    if (step != schedule_.by_stage.end()) ms += schedule_.steps[step->second].stage->ran.ms();
  }
  const double seconds = ratio(ms, kSecondMs);
  Finding at_most;
  at_most.joint_lost_seconds = seconds;
  at_most.lost_core_seconds = seconds * static_cast<double>(run_.account.peak_cores);
  return is_worth_showing(at_most, period().ms(), unchanged_.core_ms, tuning_);
}

std::vector<Candidate> RunInspection::take_candidates() {
  std::erase_if(candidates_, [&](const Candidate& finding) { return !could_be_worth_showing(finding.fix); });
  std::vector<Candidate*> sharing;
  std::vector<Fix> fixes;
  for (Candidate& finding : candidates_) {
    if (finding.fix.empty()) continue;
    if (finding.fix.idle_timeout_ms == 0) {
      sharing.push_back(&finding);
      fixes.push_back(finding.fix);
    } else {  // letting idle cores go is an alternative to putting them to work, so it shares with nothing
      set_costs(std::array{&finding}, share_savings(schedule_, std::span(&finding.fix, 1)));
    }
  }
  if (!fixes.empty()) set_costs(sharing, share_savings(schedule_, fixes));

  std::vector<Candidate> kept;
  for (Candidate& finding : std::exchange(candidates_, {})) {
    if (finding.fix.empty() || is_worth_showing(finding, period().ms(), unchanged_.core_ms, tuning_))
      kept.push_back(std::move(finding));
  }
  for (Candidate& finding : kept) {
    if (std::ranges::find(kept, finding.paid_with, &Finding::id) == kept.end()) finding.paid_with.clear();
  }
  return kept;
}

}  // namespace sparkwatch
