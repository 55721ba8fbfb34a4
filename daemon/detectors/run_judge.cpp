#include "detectors/run_judge.hpp"

#include <algorithm>
#include <cmath>

#include "detectors/inspection.hpp"
#include "detectors/run_inspection.hpp"
#include "replay/critical_path.hpp"

namespace sparkwatch {
namespace {

// The costliest part of the run gives the words, and all parts the cost.
void add_up(Candidate& known, Candidate more) {
  if (more_costly(more, known)) std::swap(known, more);
  for (const auto cost : {&Finding::lost_seconds, &Finding::joint_lost_seconds, &Finding::lost_core_seconds}) {
    known.*cost = (known.*cost).value_or(0) + (more.*cost).value_or(0);
  }
  known.impact.lost_ms = known.impact.lost_ms.value_or(0) + more.impact.lost_ms.value_or(0);
  known.occurrences += more.occurrences;
  known.observed_at = std::max(known.observed_at, more.observed_at);
  const std::string note = "the run is long, so these figures are from one part of it; the cost is that of all parts";
  if (std::ranges::count(known.notes, note) == 0) known.notes.push_back(note);
}

}  // namespace

RunJudge::RunJudge(Run& run) : run_(run) {
  for (const Detector* detector : all_detectors()) {
    if (detector->new_run_check != nullptr) checks_.emplace_back(detector, detector->new_run_check());
  }
}

void RunJudge::add_stage(const Query& query, StageRef ref, Timestamp now) {
  if (ref.attempt.submitted_at > 0)
    outline_.add(outline_of(run_, query.key(), ref.stage, ref.attempt, now, kGroupsOfEndedStage));
}

void RunJudge::add_query(const Query& query) {
  QueryOutline ended{
      .key = query.key(),
      .execution_id = query.id,
      .ran = {query.started_at, query.latest_event_at},
      .writes = std::ranges::any_of(query.plan.nodes, [](const Node& node) { return node.role == Role::write; }),
      .is_batch = query.batch.has_value()};
  for (const auto& stage : query.stages) {
    for (const StageAttempt& attempt : stage->attempts) {
      if (!outline_.has(stage->id, attempt.number)) add_stage(query, {*stage, attempt}, query.latest_event_at);
      ended.call_site = stage->call_site;
    }
  }
  outline_.add(std::move(ended));
}

void RunJudge::watch_query(Inspection& inspection) {
  for (const auto& [detector, check] : checks_) {
    inspection.run_detector(*detector, [&watcher = *check](Inspection& each) { watcher.watch_query(each); });
  }
}

bool RunJudge::watch_stream(const Stream& stream, const Tuning& tuning) {
  bool has_news = false;
  for (const auto& [detector, check] : checks_) {
    if (!tuning.disabled.contains(detector)) has_news |= check->watch_stream(run_, stream, tuning);
  }
  return has_news;
}

void RunJudge::limit_memory(const Tuning& tuning) {
  constexpr size_t kMostFindings = 100;
  if (!outline_.is_full()) return;
  add_part(folded_, outline_.take_ended(), tuning, run_.latest_event_at);
  // One without a fix is about the run so far, and is made anew each time.
  std::erase_if(folded_.findings, [](const auto& entry) { return !entry.second.lost_seconds; });
  while (folded_.findings.size() > kMostFindings) {
    folded_.findings.erase(std::ranges::min_element(folded_.findings, {},
                                                    [](const auto& entry) { return entry.second.lost_core_seconds; }));
  }
}

void RunJudge::add_part(Totals& totals, const RunOutline& outline, const Tuning& tuning, Timestamp until) {
  const Timestamp from = totals.until.value_or(run_.started_at);
  totals.until = until = std::max(until, from);
  RunInspection inspection(run_, tuning, outline, {from, until});
  for (const auto& [detector, check] : checks_) inspection.run_check(*detector, *check);

  Scenario all{.with_query_fixes = true};
  for (Candidate& finding : inspection.take_candidates()) {
    const Fix fix = std::exchange(finding.fix, {});
    if (!finding.repeats_query_fixes) all.fix.include(fix);
    const auto [known, is_new] = totals.findings.try_emplace(finding.id, finding);
    if (!is_new) add_up(known->second, std::move(finding));
  }
  extend_critical_path(totals.critical_path, inspection.schedule());
  const Outcome& unchanged = inspection.unchanged();
  const Outcome fixed = replay(inspection.schedule(), all);
  totals.lost_ms += std::max<int64_t>(unchanged.ms - fixed.ms, 0);
  totals.lost_core_ms += std::max<int64_t>(unchanged.core_ms - fixed.core_ms, 0);
  for (size_t at = 0; at < kScales.size(); ++at) {
    const Outcome scaled = kScales[at] == 1 ? unchanged : replay(inspection.schedule(), {.cores_factor = kScales[at]});
    totals.scaling[at].ms += scaled.ms;
    totals.scaling[at].core_ms += scaled.core_ms;
  }
}

std::vector<Finding> RunJudge::judge(const Tuning& tuning, Timestamp until) {
  Totals totals = folded_;
  add_part(totals, outline_, tuning, until);

  run_.charts.critical_path = std::move(totals.critical_path);
  Account& account = run_.account;
  account.lost_ms = std::min(totals.lost_ms, run_.duration_ms());
  account.lost_core_ms = std::min(totals.lost_core_ms, account.allocated_core_ms);
  account.scaling.clear();
  for (size_t at = 0; at < kScales.size() && account.busy_core_ms > 0; ++at) {
    Scaled scaled = totals.scaling[at];
    const double cores = static_cast<double>(account.peak_cores) * kScales[at];
    scaled.cores = std::llround(cores);
    if (cores >= 1) account.scaling.push_back(scaled);
  }

  std::vector<Finding> findings;
  for (auto& [id, finding] : totals.findings) {
    finding.severity = grade_for_run(finding, finding.impact, run_.duration_ms(), account.allocated_core_ms, tuning);
    findings.push_back(std::move(finding));
  }
  std::ranges::stable_sort(findings, more_costly);
  return findings;
}

}  // namespace sparkwatch
