#include "detectors/inspect.hpp"

#include <algorithm>

#include "detectors/advice/partition_advice.hpp"
#include "detectors/causes.hpp"
#include "detectors/inspection.hpp"
#include "detectors/tasks/silent_stage.hpp"
#include "plan/dialect.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

std::vector<Finding> conclude(const Subject& subject, Inspection& inspection, std::span<const Finding> earlier,
                              const std::function<bool(const Candidate&)>& is_premature = {}) {
  std::vector<Candidate> candidates = inspection.take_candidates();
  if (candidates.empty()) return {};
  const Plan& plan = inspection.plan();
  if (is_premature) std::erase_if(candidates, is_premature);
  agree_on_partitions(candidates);
  link_causes(candidates, earlier, plan, subject.in_caches);
  inspection.include_effects(candidates);
  return {std::make_move_iterator(candidates.begin()), std::make_move_iterator(candidates.end())};
}

}  // namespace

bool can_wait_for_the_end(const Subject& subject, StageRef ref) {
  constexpr size_t kManyStages = 100;
  return subject.query.stages.size() > kManyStages && ref.attempt.failures.empty() &&
         !could_warn(wall_ms(ref.attempt), subject.query.duration_ms(), subject.tuning);
}

StageFindings inspect_stages(const Subject& subject, const std::vector<const Stage*>& stages,
                             std::span<const Finding> earlier) {
  // A stage's attempts share their findings' ids, and a mild retry must not replace what the first attempt showed.
  std::vector<StageRef> attempts;
  for (const Stage* stage : stages) {
    for (const StageAttempt& attempt : stage->attempts) {
      if (attempt.status != Status::running && !attempt.tasks.empty()) attempts.push_back({*stage, attempt});
    }
  }
  StageFindings result;
  Subject checked = subject;
  checked.build_plan = [&] {
    Plan plan = subject.build_plan();
    result.ahead_of_plan = stages_ahead_of(plan, stages);
    return plan;
  };
  Inspection inspection(checked, std::move(attempts), false);
  inspection.run_all();
  result.findings = conclude(subject, inspection, earlier, [&](const Candidate& finding) {
    return finding.kind != "task_failures" && std::ranges::any_of(result.ahead_of_plan, [&](const Stage* stage) {
             return std::ranges::find(finding.stage_ids, stage->id) != finding.stage_ids.end();
           });
  });
  return result;
}

std::vector<Finding> inspect_query(const Subject& subject) {
  Inspection inspection(subject, ended_stages(subject.query), true);
  inspection.run_all();
  if (!reads_only_table_log(subject.query.plan)) subject.show_run_checks(inspection);
  return conclude(subject, inspection, {});
}

std::vector<Finding> inspect_silence(const Subject& subject, const Silence& silence, std::span<const Finding> earlier) {
  Inspection inspection(subject, {}, false);
  inspection.run_detector(*detector_for("straggler"), [&](Inspection& each) {
    for (const auto& stage : subject.query.stages) {
      if (stage->attempts.empty() || stage->attempts.back().status != Status::running) continue;
      const bool is_known = std::ranges::any_of(earlier, [&](const Finding& said) {
        // Its loss grows with the silence, so it is judged again once that is a quarter longer.
        const double since_seconds = static_cast<double>(silence.now - said.observed_at) / kSecondMs;
        return since_seconds <= said.lost_seconds.value_or(0) / 4 && said.provisional &&
               said.severity > Severity::info && said.stage_ids.front() == stage->id;
      });
      if (!is_known) check_silence(each, {*stage, stage->attempts.back()}, silence);
    }
  });
  return conclude(subject, inspection, {});
}

}  // namespace sparkwatch
