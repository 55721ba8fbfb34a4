#include "text/plan_notes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/units.hpp"
#include "text/finding_text.hpp"

namespace sparkwatch {
namespace {

std::string stage_line(const StageSummary& stage) {
  std::string text = fmt::format("stage {}", stage.id);
  if (stage.attempt > 0) text += fmt::format(", attempt {}", stage.attempt);
  if (stage.status != Status::completed) text += fmt::format(" ({})", name_of(stage.status));
  text += ": " + counted(stage.succeeded_tasks, "task");
  if (const auto& time = stage.task_run_time; time && stage.succeeded_tasks == 1) {
    text += " of " + format_duration(time->max_ms);
  } else if (time) {
    text += fmt::format(", median {}, slowest {}", format_duration(time->median_ms), format_duration(time->max_ms));
  }
  if (stage.failed_tasks > 0) text += ", " + counted(stage.failed_tasks, "failed attempt");
  if (stage.volume.disk_spill_bytes > 0)
    text += ", " + format_bytes(stage.volume.disk_spill_bytes) + " spilled to disk";
  return text;
}

PlanNote finding_note(const Finding& finding, std::string_view lead, std::string_view words) {
  return {colour_of(finding.severity),
          fmt::format("{}{}[{}]: {}", lead, name_of(finding.severity), finding.kind, printable(words))};
}

}  // namespace

PlanNotes::PlanNotes(const Query& query, std::span<const Finding> findings) {
  for (const auto& stage : query.stages) {
    if (!stage->attempts.empty()) stages_.emplace(stage->id, stage.get());
  }
  for (const Finding& finding : findings) findings_.push_back(&finding);
}

std::vector<PlanNote> PlanNotes::take_stages(std::span<const int32_t> ids) {
  // A limit or a loop can run one part of a plan in any number of stages.
  constexpr size_t kMostLines = 4;
  std::vector<PlanNote> notes;
  int64_t more = 0;
  for (const int32_t id : ids) {
    const auto stage = stages_.extract(id);
    if (!stage) continue;
    for (const StageAttempt& attempt : stage.mapped()->attempts) {
      if (notes.size() < kMostLines) {
        notes.push_back({Colour::cyan, stage_line(summarise(*stage.mapped(), attempt))});
      } else {
        ++more;
      }
    }
  }
  if (more > 0) notes.push_back({Colour::cyan, "and " + counted(more, "more stage attempt")});
  return notes;
}

std::vector<PlanNote> PlanNotes::take_stages(const Node& node) {
  // A shuffle lies between two stages. An engine's reader of a reused shuffle also lists the other readers' stages.
  const bool goes_on = node.role == Role::pass_through &&
                       std::ranges::any_of(node.stage_ids, [&](int32_t id) { return !stages_.contains(id); });
  return node.role == Role::shuffle || goes_on ? std::vector<PlanNote>() : take_stages(node.stage_ids);
}

std::vector<PlanNote> PlanNotes::take_findings(const Node& node) {
  std::vector<PlanNote> notes;
  const auto is_here = [&](const Finding* finding) { return node.id && finding->node_id == node.id; };
  for (const Finding* finding : findings_) {
    if (is_here(finding))
      notes.push_back(finding_note(*finding, "^ ", finding->caption.empty() ? finding->summary : finding->caption));
  }
  std::erase_if(findings_, is_here);
  return notes;
}

std::vector<PlanNote> PlanNotes::take_rest() {
  std::vector<int32_t> ids;
  for (const auto& [id, stage] : stages_) ids.push_back(id);
  std::vector<PlanNote> notes = take_stages(ids);
  for (const Finding* finding : findings_) notes.push_back(finding_note(*finding, "", finding->summary));
  findings_.clear();
  return notes;
}

}  // namespace sparkwatch
