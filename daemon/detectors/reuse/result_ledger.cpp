#include "detectors/reuse/result_ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/hash.hpp"
#include "plan/function_calls.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMostResults = 2000;

struct StageWork {
  std::vector<AvoidableWork> attempts;
  double ms = 0;
  // The range of its operators that could take much of that time.
  NodeIndex first_costly = INT32_MAX;
  NodeIndex last_costly = kNoNode;
};

bool could_be_costly(const Node& node) {
  const bool is_light = node.role == Role::project || node.role == Role::filter || node.role == Role::limit ||
                        (node.role == Role::aggregate && read_aggregate(node).partial);
  return !is_light || !costly_calls(node).empty();
}

std::map<int32_t, StageWork> work_by_stage(Inspection& inspection) {
  std::map<int32_t, StageWork> stages;
  for (const StageRef& ref : inspection.stages()) {
    StageWork& work = stages[ref.stage.id];
    work.ms += work.attempts.emplace_back(ref, 1).ms;
    for (const NodeIndex node : operators_of(inspection.plan(), ref.stage)) {
      if (!could_be_costly(inspection.plan()[node])) continue;
      work.first_costly = std::min(work.first_costly, node);
      work.last_costly = std::max(work.last_costly, node);
    }
  }
  return stages;
}

std::optional<double> time_if_alone(const Plan& plan, NodeIndex node, const std::map<int32_t, StageWork>& stages) {
  const std::vector<int32_t>& ids = plan[node].stage_ids;
  const auto stage = stages.find(ids.back());
  const bool is_alone = ids.size() == 1 && stage != stages.end() && stage->second.first_costly >= node &&
                        stage->second.last_costly < plan[node].subtree_end;
  return is_alone ? std::optional(stage->second.ms) : std::nullopt;
}

RepeatedResult::Repeat stages_behind(const Plan& plan, NodeIndex node, const std::map<int32_t, StageWork>& stages) {
  std::set<int32_t> ids;
  for (NodeIndex below = node; below < plan[node].subtree_end; ++below) {
    // A shuffle also lists its readers, which may lie elsewhere.
    if (!plan[below].is_copy && plan[below].role != Role::shuffle)
      ids.insert(plan[below].stage_ids.begin(), plan[below].stage_ids.end());
  }
  RepeatedResult::Repeat repeat;
  for (const int32_t id : ids) {
    const auto stage = stages.find(id);
    if (stage == stages.end()) continue;
    auto& list = std::ranges::binary_search(plan[node].stage_ids, id) ? repeat.last_stages : repeat.earlier_stages;
    list.insert(list.end(), stage->second.attempts.begin(), stage->second.attempts.end());
  }
  return repeat;
}

}  // namespace

std::vector<AvoidableWork> RepeatedResult::saved_in(const Repeat& repeat) const {
  constexpr double kCacheMsPerRow = 0.001;
  constexpr double kMostSaved = 0.98;
  std::vector<AvoidableWork> saved = repeat.earlier_stages;
  for (AvoidableWork work : repeat.last_stages) {
    // The same work never takes quite the same time, so a stage that is little longer is taken to do nothing else.
    constexpr double kNoise = 1.15;
    work.ms = std::min(work.ms, kNoise * last_stage_ms.value_or(0));
    if (work.ms > 0) saved.push_back(work);
  }
  double ms = 0;
  for (const AvoidableWork& work : saved) ms += work.ms;
  const double cache_ms = kCacheMsPerRow * static_cast<double>(rows);
  if (ms <= 2 * cache_ms) return {};
  for (AvoidableWork& work : saved) work.ms *= std::min(1 - cache_ms / ms, kMostSaved);
  return saved;
}

void ResultLedger::add_query(Inspection& inspection, bool costly) {
  if (costly) {
    place_ = std::make_shared<const std::string>(place_of(inspection.query()));
    inspection.query().id ? add_plan(inspection) : add_rdds(inspection);
    for (; oldest_first_.size() > kMostResults; oldest_first_.pop_front()) computed_.erase(oldest_first_.front());
  }
  fingerprints_.note_writes(inspection.plan());
}

bool ResultLedger::remember(uint64_t fingerprint, std::optional<double> last_stage_ms) {
  const auto [entry, is_new] = computed_.try_emplace(fingerprint, Computed{.place = place_});
  if (is_new) oldest_first_.push_back(fingerprint);
  Computed& computed = entry->second;
  if (last_stage_ms) computed.last_stage_ms = std::min(*last_stage_ms, computed.last_stage_ms.value_or(*last_stage_ms));
  return computed.place != place_;
}

RepeatedResult& ResultLedger::add_repeat(uint64_t fingerprint, RepeatedResult::Repeat repeat) {
  const Computed& computed = computed_.at(fingerprint);
  RepeatedResult& result = repeated_[fingerprint];
  result.first_place = *computed.place;
  result.last_stage_ms = computed.last_stage_ms;
  result.rdd_call_site = computed.rdd_call_site;
  repeat.place = *place_;
  result.repeats.push_back(std::move(repeat));
  return result;
}

void ResultLedger::add_plan(Inspection& inspection) {
  const Plan& plan = inspection.plan();
  const std::vector<ReusableResult> results = fingerprints_.results_of(plan);
  if (results.empty()) return;
  const std::map<int32_t, StageWork> stages = work_by_stage(inspection);
  NodeIndex repeated_until = 0;  // caching a result also saves those that it is made from
  for (const auto& [node, fingerprint, is_of_calls] : results) {
    if (!remember(fingerprint, time_if_alone(plan, node, stages)) || node < repeated_until) continue;
    RepeatedResult::Repeat repeat = stages_behind(plan, node, stages);
    if (repeat.last_stages.empty()) continue;
    repeated_until = plan[node].subtree_end;
    RepeatedResult& result = add_repeat(fingerprint, std::move(repeat));
    if (result.repeats.size() > 1) continue;
    result.rows = rows_from(plan, is_of_calls ? node + 1 : node).value_or(0);
    result.subjects.tables = tables_below(plan, node);
    if (is_of_calls) {
      result.subjects.columns = inspection.names().in(costly_calls(plan[node]));
      continue;
    }
    result.operator_name = operator_name(plan[node]);
    const Role role = plan[node].role;
    result.subjects.columns = inspection.names().in(role == Role::join        ? read_join(plan[node]).left_keys
                                                    : role == Role::aggregate ? read_aggregate(plan[node]).keys
                                                    : role == Role::window    ? read_window(plan[node]).partition_keys
                                                                              : Expressions());
  }
}

// Spark keeps an RDD's shuffle files, so only the part of its lineage that lies in one stage is ever done again.
void ResultLedger::add_rdds(const Inspection& inspection) {
  for (const StageRef& ref : inspection.stages()) {
    const Lineage& lineage = ref.stage.lineage;
    // `take` and the like run some of the partitions, and other ones each time.
    if (ref.attempt.number > 0 || ref.stage.partitions < lineage.rdd_partitions) continue;
    const AvoidableWork work(ref, 1);
    bool is_repeat = false;
    for (const int64_t rdd : lineage.computed_rdds) {
      const uint64_t fingerprint = stable_hash(fmt::format("RDD {}", rdd));
      const bool is_last = rdd == ref.stage.rdd;
      const bool is_known = remember(fingerprint, is_last ? std::optional(work.ms) : std::nullopt);
      if (is_last) computed_.at(fingerprint).rdd_call_site = lineage.rdd_call_site;
      if (!is_known || std::exchange(is_repeat, true)) continue;
      RepeatedResult& result = add_repeat(fingerprint, {.last_stages = {work}});
      result.is_rdd = true;
      result.rows = ref.attempt.volume.rows_in();
    }
  }
}

const std::map<uint64_t, RepeatedResult>& ResultLedger::repeats_in(const RunOutline& outline) {
  for (auto& [fingerprint, result] : repeated_) {
    std::erase_if(result.repeats, [&](const RepeatedResult::Repeat& repeat) {
      return !outline.has(repeat.last_stages.front().stage_id, repeat.last_stages.front().attempt);
    });
  }
  std::erase_if(repeated_, [](const auto& entry) { return entry.second.repeats.empty(); });
  return repeated_;
}

}  // namespace sparkwatch
