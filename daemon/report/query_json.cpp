#include "report/query_json.hpp"

#include <algorithm>
#include <map>

#include "detectors/inspect.hpp"
#include "model/statistics.hpp"
#include "report/model_json.hpp"
#include "report/plan_changes.hpp"
#include "report/plan_json.hpp"
#include "report/task_sample.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kMostNodesShown = 10'000;
constexpr size_t kMostStagesShown = 100;
constexpr size_t kMostStagesSampled = 8;
// Beyond the longest stage and those with findings, a plot of tasks says little of a stage that is shorter.
constexpr int64_t kWorthSamplingMs = 10'000;

struct ShownStage {
  const Stage* stage = nullptr;
  const StageAttempt* attempt = nullptr;
  int64_t duration_ms = 0;
  std::vector<std::string> finding_ids;
  bool has_slow_tasks = false;
  bool sampled = false;

  [[nodiscard]] auto weight() const { return std::tuple(has_slow_tasks, !finding_ids.empty(), duration_ms); }
};

// In order of their start.
std::vector<ShownStage> shown_stages(const Execution& execution, std::span<const Finding> findings) {
  std::multimap<int32_t, const Finding*> by_stage;
  for (const Finding& finding : findings) {
    for (const int32_t id : finding.stage_ids) by_stage.emplace(id, &finding);
  }
  std::vector<ShownStage> shown;
  for (const auto& stage : execution.stages) {
    for (const StageAttempt& attempt : stage->attempts) {
      const Timestamp end = attempt.status == Status::running ? execution.latest_event_at : attempt.latest_event_at;
      ShownStage& each =
          shown.emplace_back(ShownStage{stage.get(), &attempt, std::max<int64_t>(end - attempt.submitted_at, 0)});
      for (auto [entry, last] = by_stage.equal_range(stage->id); entry != last; ++entry) {
        const Finding& finding = *entry->second;
        const bool of_slow_tasks = finding.kind == "skew" || finding.kind == "straggler";
        if (of_slow_tasks && finding.stage_attempt != attempt.number) continue;
        each.finding_ids.push_back(finding.id);
        each.has_slow_tasks |= of_slow_tasks;
      }
    }
  }
  std::ranges::stable_sort(shown, std::greater(), &ShownStage::weight);
  shown.resize(std::min(shown.size(), kMostStagesShown));
  const auto longest = std::ranges::max_element(shown, {}, &ShownStage::duration_ms);
  for (size_t rank = 0; rank < std::min(shown.size(), kMostStagesSampled); ++rank) {
    ShownStage& each = shown[rank];
    each.sampled = &each == &*longest || !each.finding_ids.empty() || each.duration_ms >= kWorthSamplingMs;
  }
  std::ranges::sort(shown, {},
                    [](const ShownStage& each) { return std::pair(each.attempt->submitted_at, each.stage->id); });
  return shown;
}

// A job without SQL is named, as in Spark's own pages, after its last stage.
std::string_view description_of(const Execution& execution) {
  if (!execution.description.empty() || execution.stages.empty()) return execution.description;
  return (*std::ranges::max_element(execution.stages, {}, &Stage::id))->call_site;
}

JsonWriter& add_bar(JsonWriter& json, const Application& application, const Execution& execution,
                    const ShownStage& shown) {
  return json.member("query_key", unit_of(execution))
      .member("name", clipped(shown.stage->call_site, 200))
      .member("status", name_of(shown.attempt->status))
      .member("start_ms", shown.attempt->submitted_at - application.started_at)
      .member("duration_ms", shown.duration_ms)
      .member("task_count", shown.attempt->planned_tasks);
}

}  // namespace

int64_t unit_of(const Execution& execution) { return execution.id.value_or(-1 - execution.job_id.value_or(0)); }

Timestamp observed_at(const Finding& finding, const Execution& execution) {
  return finding.observed_at != 0 ? finding.observed_at : execution.latest_event_at;
}

QueryRow query_row(const Application& application, const Execution& execution) {
  QueryRow row{.key = unit_of(execution), .duration_ms = std::max<int64_t>(execution.duration_ms(), 0)};
  int64_t shuffled = 0;
  int64_t spilled = 0;
  for (const auto& stage : execution.stages) {
    for (const StageAttempt& attempt : stage->attempts) {
      shuffled = saturating_add(shuffled, attempt.volume.shuffle_write_bytes);
      spilled = saturating_add(spilled, attempt.volume.memory_spill_bytes);
    }
  }
  row.members = JsonWriter()
                    .member("key", row.key)
                    .member("id", execution.id)
                    .member("job_id", execution.job_id)
                    .member("batch", execution.batch ? std::optional(execution.batch->number) : std::nullopt)
                    .member("description", clipped(description_of(execution)))
                    .member("status", name_of(execution.status))
                    .member("start_ms", execution.started_at - application.started_at)
                    .member("duration_ms", row.duration_ms)
                    .member("shuffle_bytes", shuffled)
                    .member("spill_bytes", spilled)
                    .take();
  JsonWriter bars;
  for (const ShownStage& shown : shown_stages(execution, {})) {
    bars.begin_object().member("id", shown.stage->id).member("attempt", shown.attempt->number);
    add_bar(bars, application, execution, shown).end_object();
  }
  row.stages = bars.take();
  return row;
}

std::string query_page(const PageContext& context, const Execution& execution, std::span<const Finding> findings) {
  const HistoryLinks history = context.history();
  JsonWriter json;
  json.member("history_url", execution.id ? history.query(execution.id) : history.job(execution.job_id))
      .member("adaptive_changes", adaptive_changes(execution))
      .member("exchanges", exchange_counts(execution.plan));
  const int64_t nodes =
      std::ranges::count_if(execution.plan.nodes, [](const Node& node) { return node.id.has_value(); });
  const Plan none;
  const bool fits = nodes <= kMostNodesShown;
  add_drawn_plan(json.member("omitted_nodes", fits ? 0 : nodes), fits ? execution.plan : none, findings);
  json.key("stages").begin_array();
  for (const ShownStage& shown : shown_stages(execution, findings)) {
    add_stage(json.begin_object(), summarise(*shown.stage, *shown.attempt));
    add_bar(json, context.application, execution, shown)
        .member("finding_ids", shown.finding_ids)
        .member("history_url", history.stage(shown.stage->id, shown.attempt->number));
    if (shown.sampled) {
      add_task_sample(json, context.application, *shown.attempt, execution.latest_event_at);
    } else {
      json.key("tasks").null();
    }
    json.end_object();
  }
  return json.end_array().take();
}

}  // namespace sparkwatch
