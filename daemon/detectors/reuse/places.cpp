#include "detectors/reuse/places.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"
#include "plan/operators.hpp"

namespace sparkwatch {

std::string action_of(const Query& query) {
  for (size_t at = query.stages.size(); at-- > 0;) {
    const std::string& site = query.stages[at]->call_site;
    // Spark's own threads submit broadcasts and AQE's stages.
    if (site.empty() || site.starts_with("$anonfun") || site.starts_with("run at ")) continue;
    // PySpark passes on the caller's line for only a few actions.
    return site.ends_with(":0") || contains(site, "MethodHandleAccessor") ? site.substr(0, site.find(' ')) : site;
  }
  return {};
}

std::string place_of(const Query& query) {
  const std::string action = action_of(query);
  return fmt::format("{} {}{}", query.id ? "execution" : "Spark job", query.id.value_or(query.job_id.value_or(0)),
                     action.empty() ? "" : " (`" + action + "`)");
}

std::vector<std::string> tables_below(const Plan& plan, NodeIndex node) {
  constexpr size_t kMostTables = 20;
  std::vector<std::string> tables;
  for (NodeIndex index = node; index < plan[node].subtree_end && tables.size() < kMostTables; ++index) {
    if (plan[index].role != Role::scan) continue;
    std::string table = read_scan(plan[index]).table;
    if (!table.empty() && std::ranges::count(tables, table) == 0) tables.push_back(std::move(table));
  }
  return tables;
}

AvoidableWork::AvoidableWork(StageRef ref, double share)
    : stage_id(ref.stage.id),
      attempt(ref.attempt.number),
      stage_ms(static_cast<double>(std::max<int64_t>(task_time_ms(ref.attempt), 1))),
      ms(stage_ms * share) {}

void avoid_work(Candidate& finding, const std::vector<AvoidableWork>& work) {
  if (work.empty()) return;
  for (const AvoidableWork& each : work)
    finding.fix.stages.push_back({each.stage_id, each.attempt, std::clamp(1 - each.ms / each.stage_ms, 0.0, 1.0)});
  const AvoidableWork& most = *std::ranges::max_element(work, {}, &AvoidableWork::ms);
  finding.stage_ids = {most.stage_id};
  finding.stage_attempt = most.attempt;
}

}  // namespace sparkwatch
