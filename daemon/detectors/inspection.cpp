#include "detectors/inspection.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "plan/dialect.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
std::vector<StageRef> ended_stages(const Query& query) {
  std::vector<StageRef> refs;
  for (const auto& stage : query.stages) {
    for (const StageAttempt& attempt : stage->attempts) {
      // The completion event can be dropped like any other.
      const bool ended = attempt.status != Status::running || attempt.cut_off || query.status == Status::completed;
      if (ended && !attempt.tasks.empty()) refs.push_back({*stage, attempt});
    }
  }
  return refs;
}

int64_t wall_ms(const StageAttempt& attempt) {
  Timestamp start = attempt.latest_event_at;
  for (const Task& task : attempt.tasks) start = std::min(start, task.launched_at);
  return attempt.latest_event_at - start;
}

double completeness(const StageAttempt& attempt) {
  if (attempt.status == Status::failed || attempt.cut_off || attempt.planned_tasks == 0) return 1;
  return std::min(ratio(std::ranges::count_if(attempt.tasks, &Task::succeeded), attempt.planned_tasks), 1.0);
}

void allow_for_missing_events(Candidate& finding, double share_seen) {
  if (share_seen >= 1) return;
  finding.add("share_of_tasks_seen", share_seen);
  finding.notes.push_back(
      fmt::format("the log holds only {} of the tasks' ends, so the figures are partial", format_percent(share_seen)));
  if (share_seen < 0.5) finding.impact.ceiling = Severity::info;
}

std::optional<StageRef> Inspection::stage_of(NodeIndex node) {
  std::optional<StageRef> longest;
  for (const StageRef& ref : stages_) {
    if (!std::ranges::binary_search(plan()[node].stage_ids, ref.stage.id)) continue;
    if (!longest || wall_ms(ref.attempt) > wall_ms(longest->attempt)) longest.emplace(ref);
  }
  return longest;
}

std::optional<StageRef> Inspection::stage_writing(NodeIndex shuffle) {
  const auto found = std::ranges::find_if(stages_, [&](const StageRef& ref) {
    return ran_in(plan()[shuffle], ref.stage) && shuffle_written_by(plan(), ref.stage) == shuffle;
  });
  return found == stages_.end() ? std::nullopt : std::optional(*found);
}

int64_t Inspection::whole_duration_ms(int64_t so_far_ms) const {
  if (final_ || stages_.empty()) return so_far_ms;
  return assumed_duration_ms(so_far_ms, stages_.back().attempt.cores, subject_.tuning);
}

const Stage* Inspection::first_stage_with(const Metric& metric) {
  if (stages_by_accumulator_.empty()) {
    for (const auto& stage : query().stages) {
      for (const MetricColumn& column : stage->metrics.columns()) {
        if (column.total() >= 0) stages_by_accumulator_.try_emplace(column.accumulator(), stage.get());
      }
    }
  }
  const auto found = stages_by_accumulator_.find(metric.accumulator);
  return found == stages_by_accumulator_.end() ? nullptr : found->second;
}

double Inspection::cores_busy_beside(StageRef ref, Period period) const {
  double core_ms = 0;
  const auto add = [&](const StageOutline& stage) {
    if (stage.ran.to <= period.from || stage.ran.from >= period.to) return;
    for (const TaskGroup& group : stage.tasks) {
      const Timestamp from = stage.ran.from + std::llround(group.launched_ms);
      const Period both{std::max(from, period.from), std::min<Timestamp>(from + std::llround(group.ms), period.to)};
      core_ms += static_cast<double>(std::max<int64_t>(both.ms(), 0)) * group.count * stage.task_cpus;
    }
  };
  for (const StageOutline& stage : subject_.neighbours(period)) add(stage);
  for (const StageOutline& stage : subject_.outline.stages()) {
    if (stage.query_key == query().key() && stage.id != ref.stage.id) add(stage);
  }
  return core_ms * ratio(1, period.ms());
}

bool Inspection::is_major(StageRef ref) const {
  return is_major_stage(wall_ms(ref.attempt), whole_duration_ms(query().duration_ms()), subject_.tuning);
}

int64_t Inspection::task_floor(const Threshold& threshold) const {
  constexpr double kBatchesThatAddUp = 10;
  return static_cast<int64_t>(limit(threshold) / (is_stream() ? kBatchesThatAddUp : 1));
}

const Plan& Inspection::plan() {
  if (final_) return query().plan;
  if (!interim_plan_) interim_plan_ = subject_.build_plan();
  return *interim_plan_;
}

const ColumnNames& Inspection::names() {
  if (!names_) names_.emplace(plan());
  return *names_;
}

std::vector<NodeIndex> Inspection::final_nodes(Role role) {
  std::vector<NodeIndex> found;
  for (NodeIndex index = 0; final_ && index < plan().size(); ++index) {
    if (plan()[index].role == role && !plan()[index].is_copy) found.push_back(index);
  }
  return found;
}

Candidate& Inspection::add_candidate(std::string_view anchor, NodeIndex node) {
  Candidate& finding = candidates_.emplace_back();
  finding.id = finding_id(run(), detector_->kind, anchor);
  finding.kind = detector_->kind;
  finding.execution_id = query().id;
  finding.observed_at = query().latest_event_at;
  finding.at = node;
  if (node != kNoNode) {
    finding.node_id = plan()[node].id;
    finding.node = operator_name(plan()[node]);
    finding.node_anchor = anchor_of(plan(), node);
  }
  return finding;
}

Candidate& Inspection::report(StageRef ref, NodeIndex node) {
  Candidate& finding = add_candidate(fmt::format("stage {}", ref.stage.id), node);
  finding.scope = Scope::stage;
  finding.stage_ids = {ref.stage.id};
  finding.stage_attempt = ref.attempt.number;
  finding.observed_at = ref.attempt.latest_event_at;
  return finding;
}

Candidate& Inspection::report(NodeIndex node) {
  Candidate& finding = add_candidate(fmt::format("node {} {}", query().id.value_or(0), anchor_of(plan(), node)), node);
  finding.stage_ids = plan()[node].stage_ids;
  return finding;
}

Candidate& Inspection::report() {
  return add_candidate(fmt::format("execution {} {}", query().id.value_or(-1), query().job_id.value_or(-1)), kNoNode);
}

void Inspection::run_detector(const Detector& detector, const std::function<void(Inspection&)>& check) {
  detector_ = &detector;
  if (!subject_.tuning.disabled.contains(&detector)) check(*this);
}

void Inspection::run_all() {
  for (const Detector* detector : all_detectors()) {
    if (detector->check != nullptr) run_detector(*detector, detector->check);
  }
}

bool Inspection::has_reported(std::string_view kind, StageRef ref) const {
  return std::ranges::any_of(candidates_, [&](const Candidate& finding) {
    return finding.stage_ids.size() == 1 && finding.stage_ids.front() == ref.stage.id && finding.kind == kind;
  });
}

std::vector<Candidate> Inspection::take_candidates() {
  // Nobody wrote such a query or can change it. Its tasks can still fail, or meet a bad host.
  if (!candidates_.empty() && reads_only_table_log(plan())) {
    std::erase_if(candidates_, [](const Candidate& finding) {
      return !finding.impact.failed_query && finding.subjects.host.empty();
    });
  }
  std::ranges::stable_sort(candidates_, std::greater(), [](const Candidate& finding) {
    return std::tuple(finding.impact.failed_query, finding.impact.much_data, finding.impact.delay_ms);
  });
  std::vector<Candidate> kept;
  std::map<std::string, std::map<std::string, size_t>> causes;  // by id
  for (Candidate& finding : std::exchange(candidates_, {})) {
    std::map<std::string, size_t>& known = causes[finding.id];
    if (const auto [same, is_new] = known.try_emplace(finding.cause, kept.size()); !is_new) {
      kept[same->second].fix.include(finding.fix);
      continue;
    }
    // The worst keeps the plain id, so that a finding whose cause changes as its stage goes on stays one finding.
    if (known.size() > 1) finding.id = finding_id(run(), finding.kind, finding.id + " " + finding.cause);
    kept.push_back(std::move(finding));
  }
  if (std::ranges::any_of(kept, [](const Candidate& finding) { return !finding.fix.empty(); })) {
    pricing_.emplace(subject_, final_ ? std::span<const StageRef>() : stages_, kept);
  }
  price_and_grade(kept);
  if (std::erase_if(kept, [](const Candidate& finding) {
        return finding.impact.lost_ms.value_or(0) < finding.impact.least_ms;
      }) > 0) {
    price_and_grade(kept);
  }
  if (pricing_ && final_) pricing_->keep_fixes(kept);
  return kept;
}

void Inspection::include_effects(std::vector<Candidate>& findings) {
  if (std::ranges::any_of(findings, [](const Candidate& finding) { return !finding.caused_by.empty(); }))
    price_and_grade(findings);
}

void Inspection::price_and_grade(std::vector<Candidate>& findings) {
  if (pricing_) pricing_->price(findings);
  int64_t duration = std::max<int64_t>(query().duration_ms(), 0);
  for (const Candidate& finding : findings) duration = std::max(duration, finding.observed_at - query().started_at);
  for (Candidate& finding : findings) {
    Impact& impact = finding.impact;
    if (impact.lost_ms && !finding.lost_seconds) finding.lost_seconds = ratio(*impact.lost_ms, kSecondMs);
    if (!detector_for(finding.kind)->never_intended && !impact.failed_query)
      impact.ceiling = std::min(impact.ceiling, Severity::warning);
    finding.severity = grade(impact, whole_duration_ms(duration), subject_.tuning);
  }
  std::ranges::stable_sort(findings, more_costly);
}

}  // namespace sparkwatch
