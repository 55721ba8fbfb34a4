#include "pipeline/reviewer.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_set>

#include "model/units.hpp"
#include "pipeline/acceptance.hpp"
#include "reconstructor/plan_builder.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch {
namespace {

constexpr double kGrowthWorthSaying = 1.25;

std::unordered_set<std::string_view> ids_of(const std::vector<Finding>& findings) {
  std::unordered_set<std::string_view> ids;
  for (const Finding& finding : findings) ids.insert(finding.id);
  return ids;
}

bool is_provisional_for(const Finding& finding, const Stage& stage) {
  return finding.provisional && finding.stage_ids.front() == stage.id;
}

}  // namespace

void Reviewer::move_to(Position position) {
  backlog_.note_read(std::max<int64_t>(position.offset - position_.offset, 0));
  position_ = position;
}

void Reviewer::skip(const SkippedLine& line) {
  ++run_.skipped_lines;
  if (line.reason != SkipReason::malformed) run_.note_gap("A line was past a limit: " + line.detail + ".");
  receiver_.on_skipped_line(line, position_);
}

void Reviewer::name_job() {
  auto sources = std::tuple(options_.labeller(), run_.name, run_.properties.size());
  if (sources == named_from_) return;
  named_from_ = std::move(sources);
  run_.job = std::get<0>(named_from_)->job_of_run(run_, log_path_);
}

Tuning Reviewer::current_tuning() {
  name_job();
  return options_.tuning(run_);
}

Subject Reviewer::subject(Query& query, const Tuning& tuning) {
  const auto build_plan = [this, &query] {
    backlog_.note_plan_built(query);
    return build_latest_plan(query, [this](const SkippedLine& line) { skip(line); });
  };
  return {.run = run_,
          .query = query,
          .tuning = tuning,
          .build_plan = build_plan,
          .outline = judge_.outline(),
          .neighbours = [this, &query](Period period) { return neighbours_of(query, period); },
          .show_run_checks = [this](Inspection& inspection) { judge_.watch_query(inspection); },
          .in_caches = in_caches_};
}

std::vector<StageOutline> Reviewer::neighbours_of(const Query& query, Period period) {
  std::vector<StageOutline> stages;
  for (const StageOutline& stage : judge_.outline().stages()) {
    if (stage.query_key != query.key() && stage.ran.to > period.from && stage.ran.from < period.to)
      stages.push_back(stage);
  }
  for (const auto& [key, running] : running_) {
    if (key == query.key()) continue;
    for (const auto& [id, stage] : running) {
      stages.push_back(
          outline_of(run_, key, *stage, stage->attempts.back(), run_.latest_event_at, kGroupsOfEndedStage));
    }
  }
  return stages;
}

void Reviewer::review_run(bool final) {
  // Beyond the start of a stage that is still running, the outline would show a gap.
  Timestamp until = run_.latest_event_at;
  for (const auto& [key, running] : running_) {
    for (const auto& [id, stage] : running) until = std::min(until, stage->attempts.back().submitted_at);
  }
  std::vector<Finding> findings = judge_.judge(current_tuning(), until);
  apply_acceptances(findings, run_.job, current_tuning(), run_.latest_event_at);
  run_.account.set_cost(options_.prices);
  run_reviewed_at_ = run_.latest_event_at;
  run_review_due_ = false;
  receiver_.on_run_review({run_, position_, final, std::move(findings)});
}

std::span<const Finding> Reviewer::raised_for(const Query& query) const {
  const auto raised = raised_.find(&query);
  return raised == raised_.end() ? std::span<const Finding>() : raised->second;
}

void Reviewer::on_stage_settled(const StageSummary& stage) {
  name_job();
  summariser_.add_stage(stage);
  receiver_.on_stage(run_, stage, position_);
}

void Reviewer::on_stage_completed(Query& query, const Stage& stage, const StageAttempt& attempt) {
  running_[query.key()].erase(stage.id);
  judge_.add_stage(query, {stage, attempt}, run_.latest_event_at);
  if (query.batch) return;  // a stream is judged over several batches, as each one ends
  const Tuning tuning = current_tuning();
  const auto awaits_it = [&](const Finding& finding) { return is_provisional_for(finding, stage); };
  const bool can_wait = attempt.tasks.empty() || can_wait_for_the_end(subject(query, tuning), {stage, attempt});
  if (!can_wait || std::ranges::any_of(raised_for(query), awaits_it)) backlog_.add(query, stage);
  review_stages(query, false);
}

void Reviewer::review_stages(Query& query, bool is_caught_up) {
  // A stage that is still running could yet hide what the others lost.
  if (const auto running = running_.find(query.key()); running != running_.end() && !running->second.empty()) return;
  const std::vector<const Stage*> stages = backlog_.take_due(query, is_caught_up);
  if (stages.empty()) return;
  const Tuning tuning = current_tuning();
  const std::span<const Finding> earlier = raised_for(query);
  StageFindings result = inspect_stages(subject(query, tuning), stages, earlier);
  backlog_.wait_for_plan(query, result.ahead_of_plan);
  std::vector<Finding> findings = std::move(result.findings);
  const auto upheld = ids_of(findings);
  std::vector<std::string> withdrawn;
  for (const Finding& finding : earlier) {
    if (!finding.provisional || upheld.contains(finding.id)) continue;
    const auto is_its_stage = [&](const Stage* stage) { return is_provisional_for(finding, *stage); };
    if (std::ranges::any_of(stages, is_its_stage) && std::ranges::none_of(result.ahead_of_plan, is_its_stage))
      withdrawn.push_back(finding.id);
  }
  if (!findings.empty() || !withdrawn.empty()) deliver(query, false, std::move(findings), std::move(withdrawn));
}

bool Reviewer::review_silence(Query& query, const Silence& silence) {
  const Tuning tuning = current_tuning();
  const std::span<const Finding> earlier = raised_for(query);
  std::vector<Finding> findings = inspect_silence(subject(query, tuning), silence, earlier);
  // Said again only when it has grown worse, or by enough that it may now notify.
  std::erase_if(findings, [&](const Finding& finding) {
    const auto said = std::ranges::find(earlier, finding.id, &Finding::id);
    return said != earlier.end() && said->severity >= finding.severity &&
           finding.lost_seconds.value_or(0) <= kGrowthWorthSaying * said->lost_seconds.value_or(0);
  });
  if (findings.empty()) return false;
  deliver(query, false, std::move(findings), {});
  return true;
}

void Reviewer::on_query_closed(Query& query) {
  const Tuning tuning = current_tuning();
  const Subject closed = subject(query, tuning);
  query.plan = closed.build_plan();
  summariser_.add_query(query);
  running_.erase(query.key());
  judge_.add_query(query);
  std::vector<Finding> findings = query.batch ? streams_.inspect_batch(closed) : inspect_query(closed);
  std::vector<std::string> withdrawn;
  std::vector<Finding> undecided;
  std::unordered_map<std::string_view, Finding*> upheld;
  for (Finding& finding : findings) upheld.emplace(finding.id, &finding);
  for (const Finding& finding : raised_for(query)) {
    if (const auto final = upheld.find(finding.id); final != upheld.end()) {
      final->second->severity = upheld_severity(finding, *final->second, tuning);
      continue;
    }
    // A log that is given up for idle may only be waiting for that very stage.
    if (finding.provisional && run_.status == Status::running && query.status == Status::running) {
      undecided.emplace_back(finding).lost_seconds.reset();
    } else {
      withdrawn.push_back(finding.id);
    }
  }
  findings.insert(findings.end(), undecided.begin(), undecided.end());
  backlog_.forget(query);
  remember_caches(query, findings);
  deliver(query, true, std::move(findings), std::move(withdrawn));
  judge_.limit_memory(tuning);
  // By the log's own clock, so that every reading of it reviews at the same lines.
  const int64_t interval_ms = std::max(10 * kMinuteMs, std::min(run_.duration_ms() / 10, kHourMs));
  run_review_due_ =
      options_.reviews_open_runs && run_.latest_event_at - std::max(run_reviewed_at_, run_.started_at) >= interval_ms;
}

void Reviewer::remember_caches(const Query& query, std::span<const Finding> findings) {
  constexpr size_t kMostKept = 16;
  if (query.batch || std::ranges::count(query.plan.nodes, Role::cache_scan, &Node::role) == 0) return;
  for (const Finding& finding : findings) {
    if (finding.kind != "skew" || !finding.caused_by.empty()) continue;
    if (in_caches_.size() == kMostKept) in_caches_.erase(in_caches_.begin());
    in_caches_.push_back(finding);
  }
}

void Reviewer::on_stream_report(const Stream& stream) {
  if (judge_.watch_stream(stream, current_tuning())) run_review_due_ = options_.reviews_open_runs;
}

void Reviewer::deliver(Query& query, bool final, std::vector<Finding> findings, std::vector<std::string> withdrawn) {
  query.own_job = std::get<0>(named_from_)->job_of_query(run_, query);
  if (query.shape.empty() && !findings.empty()) query.shape = query_shape(query);
  for (Finding& finding : findings) {
    finding.user = owner(run_, query);
    finding.shape = query.shape;
  }
  if (!findings.empty()) apply_acceptances(findings, job_of(run_, query), current_tuning(), run_.latest_event_at);
  if (final) {
    raised_.erase(&query);
  } else {
    std::vector<Finding>& raised = raised_[&query];
    auto replaced = ids_of(findings);
    replaced.insert(withdrawn.begin(), withdrawn.end());
    std::erase_if(raised, [&](const Finding& said) { return replaced.contains(said.id); });
    raised.insert(raised.end(), findings.begin(), findings.end());
  }
  Review review{run_, query, position_, final, std::move(findings), std::move(withdrawn)};
  if (!query.batch) review.recurred = loops_.fold(run_, query, final, review.findings, review.withdrawn);
  receiver_.on_review(review);
}

}  // namespace sparkwatch
