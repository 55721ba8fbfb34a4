#include "detectors/candidate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/hash.hpp"

namespace sparkwatch {

StageFix& Candidate::fix_stage(StageRef ref) {
  const auto known = std::ranges::find_if(fix.stages, [&](const StageFix& each) {
    return each.stage_id == ref.stage.id && each.attempt == ref.attempt.number;
  });
  return known != fix.stages.end() ? *known : fix.stages.emplace_back(StageFix{ref.stage.id, ref.attempt.number});
}

void Candidate::remove_work(StageRef ref, double task_ms, double most_share) {
  double& left = fix_stage(ref).work_left;
  left = std::clamp(left - task_ms / static_cast<double>(std::max<int64_t>(task_time_ms(ref.attempt), 1)),
                    1 - most_share, 1.0);
}

int64_t task_time_ms(const StageAttempt& attempt) {
  int64_t ms = 0;
  for (const Task& task : attempt.tasks) ms += task.duration_ms;
  return ms;
}

std::string finding_id(const Run& run, std::string_view kind, std::string_view anchor) {
  return fmt::format("{:016x}", stable_hash(fmt::format("{}/{}/{}", run.identity(), kind, anchor)));
}

}  // namespace sparkwatch
