#include "replay/critical_path.hpp"

#include <algorithm>

namespace sparkwatch {

void extend_critical_path(CriticalPath& path, const Schedule& schedule) {
  constexpr size_t kMostLinks = 100;
  const auto end_of = [&](int32_t index) {
    const Schedule::Step& step = schedule.steps[index];
    return step.stage != nullptr ? step.stage->ran.to : step.gap.to;
  };
  for (const Schedule::Step* step = &schedule.steps.back(); !step->parents.empty();) {
    step = &schedule.steps[std::ranges::max(step->parents, {}, end_of)];
    if (step->stage == nullptr) continue;
    const StageOutline& stage = *step->stage;
    const Timestamp from = std::max(stage.ran.from, schedule.period.from);
    const int64_t ms = std::min(stage.ran.to, schedule.period.to) - from;
    if (ms <= 0) continue;
    ++path.stages;
    path.stage_ms += ms;
    path.longest.push_back({stage.query_key, stage.id, stage.attempt, from, ms});
  }
  std::ranges::stable_sort(path.longest, std::greater(), &CriticalPath::Link::ms);
  path.longest.resize(std::min(path.longest.size(), kMostLinks));
}

}  // namespace sparkwatch
