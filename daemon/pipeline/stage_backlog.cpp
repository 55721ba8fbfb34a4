#include "pipeline/stage_backlog.hpp"

#include <algorithm>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

int64_t cost_of_plan(const Query& query) {
  constexpr int64_t kNegligible = 256 * kKiB;
  const int64_t bytes = query.logged_plans.empty() ? 0 : std::ssize(query.logged_plans.back().json);
  return bytes < kNegligible ? 0 : bytes;
}

std::pair<std::string, int64_t> origin_of_plan(const Query& query) {
  if (query.logged_plans.empty()) return {};
  return {query.logged_plans.back().file, query.logged_plans.back().line};
}

}  // namespace

void StageBacklog::add(const Query& query, const Stage& stage) { queries_[&query].due.push_back(&stage); }

void StageBacklog::wait_for_plan(const Query& query, const std::vector<const Stage*>& stages) {
  Waiting& waiting = queries_[&query];
  waiting.ahead_of_plan.insert(waiting.ahead_of_plan.end(), stages.begin(), stages.end());
  waiting.plan = origin_of_plan(query);
}

std::vector<const Stage*> StageBacklog::take_due(const Query& query, bool is_caught_up) {
  const auto found = queries_.find(&query);
  if (found == queries_.end() || (!is_caught_up && cost_of_plan(query) > allowance_)) return {};
  Waiting& waiting = found->second;
  std::vector<const Stage*> stages = std::exchange(waiting.due, {});
  if (!waiting.ahead_of_plan.empty() && waiting.plan != origin_of_plan(query)) {
    stages.insert(stages.end(), waiting.ahead_of_plan.begin(), waiting.ahead_of_plan.end());
    waiting.ahead_of_plan.clear();
  }
  std::ranges::sort(stages, {}, &Stage::id);
  stages.erase(std::unique(stages.begin(), stages.end()), stages.end());  // a stage completes once for each attempt
  return stages;
}

void StageBacklog::note_plan_built(const Query& query) {
  allowance_ = std::max<int64_t>(allowance_ - cost_of_plan(query), 0);
}

}  // namespace sparkwatch
