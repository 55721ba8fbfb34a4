#include "api/query_json.hpp"

#include <algorithm>
#include <map>

#include "api/model_json.hpp"
#include "api/plan_json.hpp"
#include "api/task_sample.hpp"
#include "detectors/detector.hpp"
#include "detectors/inspect.hpp"
#include "model/statistics.hpp"
#include "text/plan_changes.hpp"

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
std::vector<ShownStage> shown_stages(const Query& query, std::span<const Finding> findings) {
  std::multimap<int32_t, const Finding*> by_stage;
  for (const Finding& finding : findings) {
    for (const int32_t id : finding.stage_ids) by_stage.emplace(id, &finding);
  }
  std::vector<ShownStage> shown;
  for (const auto& stage : query.stages) {
    for (const StageAttempt& attempt : stage->attempts) {
      const Timestamp end = attempt.status == Status::running ? query.latest_event_at : attempt.latest_event_at;
      ShownStage& each =
          shown.emplace_back(ShownStage{stage.get(), &attempt, std::max<int64_t>(end - attempt.submitted_at, 0)});
      for (auto [entry, last] = by_stage.equal_range(stage->id); entry != last; ++entry) {
        const Finding& finding = *entry->second;
        const bool of_slow_tasks = detector_for(finding.kind)->about_slow_tasks;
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
std::string_view description_of(const Query& query) {
  if (!query.description.empty() || query.stages.empty()) return query.description;
  return (*std::ranges::max_element(query.stages, {}, &Stage::id))->call_site;
}

StageRow stage_row(const Run& run, const ShownStage& shown) {
  return {.id = shown.stage->id,
          .attempt = shown.attempt->number,
          .name = clipped(shown.stage->call_site, 200),
          .status = shown.attempt->status,
          .start_ms = shown.attempt->submitted_at - run.started_at,
          .duration_ms = shown.duration_ms,
          .task_count = shown.attempt->planned_tasks};
}

}  // namespace

Timestamp observed_at(const Finding& finding, const Query& query) {
  return finding.observed_at != 0 ? finding.observed_at : query.latest_event_at;
}

QueryChange query_rows(const Run& run, const Query& query) {
  QueryChange change{.row = {.key = query.key(),
                             .id = query.id,
                             .job_id = query.job_id,
                             .batch = query.batch ? std::optional(query.batch->number) : std::nullopt,
                             .description = clipped(description_of(query)),
                             .status = query.status,
                             .start_ms = query.started_at - run.started_at,
                             .duration_ms = std::max<int64_t>(query.duration_ms(), 0)},
                     .latest_event_at = query.latest_event_at};
  QueryRow& row = change.row;
  for (const auto& stage : query.stages) {
    for (const StageAttempt& attempt : stage->attempts) {
      row.shuffle_bytes = saturating_add(row.shuffle_bytes, attempt.volume.shuffle_write_bytes);
      row.spill_bytes = saturating_add(row.spill_bytes, attempt.volume.memory_spill_bytes);
    }
  }
  for (const ShownStage& shown : shown_stages(query, {})) change.stages.push_back(stage_row(run, shown));
  return change;
}

JsonWriter& add_stage_row(JsonWriter& json, int64_t query_key, const StageRow& stage) {
  return json.member("query_key", query_key)
      .member("name", stage.name)
      .member("status", name_of(stage.status))
      .member("start_ms", stage.start_ms)
      .member("duration_ms", stage.duration_ms)
      .member("task_count", stage.task_count);
}

std::string query_page(const Run& run, const HistoryLinks& history, const Query& query,
                       std::span<const Finding> findings) {
  JsonWriter json;
  json.member("history_url", query.id ? history.query(query.id) : history.job(query.job_id))
      .member("adaptive_changes", adaptive_changes(query))
      .member("exchanges", exchange_counts(query.plan));
  const int64_t nodes = std::ranges::count_if(query.plan.nodes, [](const Node& node) { return node.id.has_value(); });
  const Plan none;
  const bool fits = nodes <= kMostNodesShown;
  add_drawn_plan(json.member("omitted_nodes", fits ? 0 : nodes), fits ? query.plan : none, findings);
  json.key("stages").begin_array();
  for (const ShownStage& shown : shown_stages(query, findings)) {
    add_stage(json.begin_object(), summarise(*shown.stage, *shown.attempt));
    add_stage_row(json, query.key(), stage_row(run, shown))
        .member("finding_ids", shown.finding_ids)
        .member("history_url", history.stage(shown.stage->id, shown.attempt->number));
    if (shown.sampled) {
      add_task_sample(json, run, *shown.attempt, query.latest_event_at);
    } else {
      json.key("tasks").null();
    }
    json.end_object();
  }
  return json.end_array().take();
}

}  // namespace sparkwatch
