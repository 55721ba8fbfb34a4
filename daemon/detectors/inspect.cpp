#include "detectors/inspect.hpp"

#include <algorithm>

#include "detectors/causes.hpp"
#include "detectors/inspection.hpp"
#include "detectors/tasks/silent_stage.hpp"

namespace sparkwatch {
namespace {

std::vector<Finding> conclude(Inspection& inspection, std::span<const Finding> earlier) {
  std::vector<Candidate> candidates = inspection.take_candidates();
  if (!candidates.empty()) link_causes(candidates, earlier, inspection.plan());
  return {std::make_move_iterator(candidates.begin()), std::make_move_iterator(candidates.end())};
}

// Judging a stage can take the whole plan and all its figures, which for every stage of a huge query would be
// quadratic.
bool can_wait_for_the_end(const Subject& subject, StageRef ref) {
  constexpr size_t kManyStages = 100;
  return subject.query.stages.size() > kManyStages && ref.attempt.failures.empty() &&
         !could_warn(wall_ms(ref.attempt), subject.query.duration_ms(), subject.tuning);
}

}  // namespace

std::vector<Finding> inspect_stage(const Subject& subject, StageRef ref, std::span<const Finding> earlier) {
  if (ref.attempt.tasks.empty() || can_wait_for_the_end(subject, ref)) return {};
  // Its attempts share their findings' ids, and a mild retry must not replace what the first attempt showed.
  std::vector<StageRef> attempts;
  for (const StageAttempt& attempt : ref.stage.attempts) {
    if (attempt.status != Status::running && !attempt.tasks.empty()) attempts.push_back({ref.stage, attempt});
  }
  Inspection inspection(subject, std::move(attempts), false);
  inspection.run_all();
  return conclude(inspection, earlier);
}

std::vector<Finding> inspect_query(const Subject& subject) {
  Inspection inspection(subject, ended_stages(subject.query), true);
  inspection.run_all();
  return conclude(inspection, {});
}

std::vector<Finding> inspect_silence(const Subject& subject, const Silence& silence, std::span<const Finding> earlier) {
  Inspection inspection(subject, {}, false);
  inspection.run_detector(*detector_for("straggler"), [&](Inspection& each) {
    for (const auto& stage : subject.query.stages) {
      if (stage->attempts.empty() || stage->attempts.back().status != Status::running) continue;
      const bool is_known = std::ranges::any_of(earlier, [&](const Finding& said) {
        return said.provisional && said.severity > Severity::info && said.stage_ids.front() == stage->id;
      });
      if (!is_known) check_silence(each, {*stage, stage->attempts.back()}, silence);
    }
  });
  return conclude(inspection, {});
}

}  // namespace sparkwatch
