#include "replay/schedule.hpp"

#include <algorithm>
#include <queue>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr int32_t kNoStep = -1;

// Goes through the stages in the order of submission, and gives each what it must have waited for. Where the log does
// not say, it assumes a dependency, so that a saving is rather too small than too large.
class Linker {
 public:
  Linker(const Run& run, Schedule& schedule) : run_(run), schedule_(schedule) {
    all_ended_ = latest_query_end_ = add({.gap = {schedule.period.from, schedule.period.from}}, schedule.period.from);
  }

  void link(std::span<const StageOutline> stages) {
    std::vector<const StageOutline*> in_order;
    in_order.reserve(stages.size());
    for (const StageOutline& stage : stages) in_order.push_back(&stage);
    std::ranges::stable_sort(in_order, {}, [](const StageOutline* stage) { return stage->ran.from; });
    // A stage that never got a slot beside others, until all were cancelled, took no time of its own.
    Timestamp busy_until = 0;
    std::vector<const StageOutline*> kept;
    for (const StageOutline* stage : in_order) {
      if (stage->tasks.empty() && stage->ran.from < busy_until && stage->ran.to <= busy_until + kSecondMs) continue;
      if (!stage->tasks.empty()) busy_until = std::max(busy_until, stage->ran.to);
      kept.push_back(stage);
      ++queries_[stage->query_key].stages_left;
    }
    for (const StageOutline* stage : kept) {
      end_stages(stage->ran.from);
      const int32_t step = add_after(parents_of(*stage), stage->ran, stage);
      schedule_.by_stage[stage_key(stage->id, stage->attempt)] = step;
      running_.emplace(stage->ran.to, step);
    }
    end_stages(INT64_MAX);
    add_after({all_ended_}, {schedule_.period.to, schedule_.period.to});
  }

  void add_neighbour(const StageOutline& stage) {
    add({.stage = &stage, .gap = {stage.ran.from, stage.ran.from}, .is_neighbour = true}, stage.ran.to);
  }

 private:
  struct QueryState {
    int64_t stages_left = 0;
    int32_t results_ended = kNoStep;  // broadcasts, subqueries and samples, which no stage names as its parent
    int32_t latest_ended = kNoStep;
  };

  int32_t add(Schedule::Step step, Timestamp end) {
    schedule_.steps.push_back(std::move(step));
    ends_.push_back(end);
    return static_cast<int32_t>(ends_.size() - 1);
  }

  [[nodiscard]] Timestamp last_end(const std::vector<int32_t>& steps) const {
    Timestamp last = INT64_MIN;
    for (const int32_t step : steps) last = std::max(last, ends_[step]);
    return last;
  }

  int32_t add_after(std::vector<int32_t> parents, Period ran, const StageOutline* stage = nullptr) {
    const Period gap{last_end(parents), ran.from};
    return add({stage, std::move(parents), gap, static_cast<float>(mean_cores(run_, gap))}, ran.to);
  }

  int32_t join(int32_t earlier, int32_t later) {
    if (earlier == kNoStep) return later;
    const Timestamp end = std::max(ends_[earlier], ends_[later]);
    return add({.parents = {earlier, later}, .gap = {end, end}}, end);
  }

  void end_stages(Timestamp now) {
    for (; !running_.empty() && running_.top().first <= now; running_.pop()) {
      const int32_t step = running_.top().second;
      const StageOutline& stage = *schedule_.steps[step].stage;
      QueryState& query = queries_[stage.query_key];
      latest_ended_ = query.latest_ended = ended_by_id_[stage.id] = step;
      if (stage.rdd >= 0) ended_by_rdd_[stage.rdd] = step;
      all_ended_ = join(all_ended_, step);
      if (!stage.writes_shuffle) query.results_ended = join(query.results_ended, step);
      if (--query.stages_left == 0) latest_query_end_ = step;
    }
  }

  // After a pause the driver has waited for everything. Beside other queries, a thread has waited for its last one.
  int32_t entry_of(int64_t query_key) {
    const auto [entry, is_new] = schedule_.query_entries.try_emplace(query_key);
    if (is_new) {
      const int32_t parent = running_.empty() ? all_ended_ : latest_query_end_;
      entry->second = add({.parents = {parent}, .gap = {ends_[parent], ends_[parent]}}, ends_[parent]);
    }
    return entry->second;
  }

  std::vector<int32_t> parents_of(const StageOutline& stage) {
    const bool is_first = !schedule_.query_entries.contains(stage.query_key);
    std::vector<int32_t> parents{entry_of(stage.query_key)};
    const auto add_found = [&](const auto& steps, const auto& keys) {
      for (const auto key : keys) {
        if (const auto found = steps.find(key); found != steps.end()) parents.push_back(found->second);
      }
    };
    add_found(ended_by_id_, stage.parent_ids);
    add_found(ended_by_rdd_, stage.parent_rdds);
    const bool has_known_parent = parents.size() > 1;
    const QueryState& query = queries_[stage.query_key];
    if (query.results_ended != kNoStep) parents.push_back(query.results_ended);
    // What had just ended, unless a known parent explains the submission as well.
    if (query.latest_ended != kNoStep &&
        (!has_known_parent || ends_[query.latest_ended] > last_end(parents) + kSecondMs)) {
      parents.push_back(query.latest_ended);
    }
    // It has waited for a query nested in its own.
    if (!is_first && running_.empty() && latest_ended_ != query.latest_ended) parents.push_back(all_ended_);
    return parents;
  }

  const Run& run_;
  Schedule& schedule_;
  std::vector<Timestamp> ends_;  // of each step, as observed
  std::priority_queue<std::pair<Timestamp, int32_t>, std::vector<std::pair<Timestamp, int32_t>>, std::greater<>>
      running_;
  std::unordered_map<int64_t, QueryState> queries_;
  std::unordered_map<int32_t, int32_t> ended_by_id_;
  std::unordered_map<int64_t, int32_t> ended_by_rdd_;
  int32_t all_ended_ = kNoStep;
  int32_t latest_ended_ = kNoStep;
  int32_t latest_query_end_ = kNoStep;
};

}  // namespace

Schedule::Schedule(const Run& run, Period whole, std::span<const StageOutline> stages,
                   std::span<const StageOutline> neighbours)
    : period(whole), executor_cores(run.executors.empty() ? 1 : std::max(run.executors.back().cores, 1)) {
  Linker linker(run, *this);
  for (const StageOutline& neighbour : neighbours) linker.add_neighbour(neighbour);
  linker.link(stages);
}

}  // namespace sparkwatch
