#include "replay/run_outline.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "replay/schedule.hpp"

namespace sparkwatch {

void RunOutline::add(StageOutline stage) {
  const auto [entry, is_new] = by_stage_.try_emplace(stage_key(stage.id, stage.attempt), stages_.size());
  (is_new ? stages_.emplace_back() : stages_[entry->second]) = std::move(stage);
}

bool RunOutline::has(int32_t stage_id, int32_t attempt) const {
  return by_stage_.contains(stage_key(stage_id, attempt));
}

void RunOutline::add_fixes(const StageOutline& stage, std::span<const StageFix* const> fixes) {
  const auto found = by_stage_.find(stage_key(stage.id, stage.attempt));
  if (found == by_stage_.end() || fixes.empty()) return;
  StageOutline& kept = stages_[found->second];
  for (const StageFix* fix : fixes) kept.fixed_least_cores = std::max(kept.fixed_least_cores, fix->least_cores);
  kept.fixed_tasks = merged(with_fixes(stage.tasks, fixes), kGroupsOfEndedStage);
}

bool RunOutline::is_full() const {
  constexpr size_t kMostKept = 2000;
  return stages_.size() >= kMostKept || queries_.size() >= kMostKept;
}

RunOutline RunOutline::take_ended() {
  RunOutline ended;
  ended.queries_ = std::exchange(queries_, {});
  std::unordered_set<int64_t> keys;
  for (const QueryOutline& query : ended.queries_) keys.insert(query.key);
  by_stage_.clear();
  for (StageOutline& stage : std::exchange(stages_, {}))
    (keys.contains(stage.query_key) ? ended : *this).add(std::move(stage));
  return ended;
}

}  // namespace sparkwatch
