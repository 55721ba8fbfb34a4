#include "detectors/pricing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "model/statistics.hpp"
#include "model/units.hpp"
#include "replay/coverage.hpp"

namespace sparkwatch {
namespace {

std::vector<StageOutline> outlines_for(const Subject& subject, std::span<const StageRef> latest,
                                       std::span<const Candidate> findings) {
  std::unordered_map<int64_t, std::unordered_set<int32_t>> named;
  for (const Candidate& finding : findings) {
    for (const StageFix& fix : finding.fix.stages) {
      std::unordered_set<int32_t>& indices = named[stage_key(fix.stage_id, fix.attempt)];
      for (const auto& [index, share] : fix.shortened) indices.insert(index);
      for (const auto& [index, ms] : fix.evened_out) indices.insert(index);
      indices.insert(fix.at_first_try.begin(), fix.at_first_try.end());
    }
  }
  Timestamp from = latest.empty() ? 0 : INT64_MAX;
  for (const StageRef& ref : latest) from = std::min(from, ref.attempt.submitted_at);
  std::vector<StageRef> replayed;
  for (const auto& stage : subject.query.stages) {
    for (const StageAttempt& attempt : stage->attempts) {
      if (attempt.submitted_at != 0 && attempt.latest_event_at > from) replayed.push_back({*stage, attempt});
    }
  }
  std::vector<StageOutline> outlines;
  outlines.reserve(replayed.size());
  for (const auto& [stage, attempt] : replayed) {
    outlines.push_back(outline_of(subject.run, subject.query.key(), stage, attempt, subject.query.latest_event_at,
                                  groups_for_each_of(replayed.size()), named[stage_key(stage.id, attempt.number)]));
  }
  return outlines;
}

Period period_of(const Query& query, std::span<const StageOutline> stages, bool is_whole) {
  Period period{is_whole ? query.started_at : query.latest_event_at, query.latest_event_at};
  for (const StageOutline& stage : stages)
    period = {std::min(period.from, stage.ran.from), std::max(period.to, stage.ran.to)};
  return period;
}

bool is_fault(const Finding& finding) {
  const Detector& detector = *detector_for(finding.kind);
  return (detector.never_intended || detector.notifies) && !finding.intended;
}

double seconds(double ms) { return std::round(ms) / kSecondMs; }

}  // namespace

void set_costs(std::span<Candidate* const> findings, std::span<const Saving> savings, double share_of_cores) {
  const auto rank = [&](size_t at) {
    return std::pair(detector_for(findings[at]->kind)->notifies && !findings[at]->intended, savings[at].ms);
  };
  std::map<size_t, size_t> leaders;
  for (size_t at = 0; at < findings.size(); ++at) {
    size_t& leader = leaders.try_emplace(savings[at].group, at).first->second;
    if (rank(at) > rank(leader)) leader = at;
  }
  for (size_t at = 0; at < findings.size(); ++at) {
    Candidate& finding = *findings[at];
    const size_t leader = leaders.at(savings[at].group);
    finding.impact.lost_ms = savings[at].joint_ms;
    finding.lost_seconds = seconds(static_cast<double>(savings[at].ms));
    finding.joint_lost_seconds = seconds(static_cast<double>(savings[at].joint_ms));
    finding.lost_core_seconds = seconds(static_cast<double>(savings[at].core_ms) * share_of_cores);
    finding.paid_with = leader == at ? "" : findings[leader]->id;
  }
}

Pricing::Pricing(const Subject& subject, std::span<const StageRef> latest, std::span<const Candidate> findings)
    : subject_(subject),
      stages_(outlines_for(subject, latest, findings)),
      period_(period_of(subject.query, stages_, latest.empty())),
      neighbours_(subject.neighbours(period_)),
      schedule_(subject.run, period_, stages_, neighbours_) {}

void Pricing::price(std::span<Candidate> findings) const {
  std::unordered_map<std::string_view, size_t> by_id;
  for (size_t at = 0; at < findings.size(); ++at) by_id.emplace(findings[at].id, at);
  const auto root_of = [&](size_t at) {
    const auto root = by_id.find(findings[at].caused_by);
    return root == by_id.end() ? at : root->second;
  };
  std::map<size_t, Fix> by_root;
  for (size_t at = 0; at < findings.size(); ++at) {
    if (!findings[at].fix.empty()) by_root[root_of(at)].include(findings[at].fix);
  }
  // Faults are priced first, and hints on top of them, so that no alert rests on a change that may be unwanted.
  Scenario earlier_fixes;
  for (const bool faults : {true, false}) {
    std::vector<Candidate*> roots;
    std::vector<Fix> fixes;
    for (auto& [at, fix] : by_root) {
      if (is_fault(findings[at]) != faults) continue;
      roots.push_back(&findings[at]);
      fixes.push_back(std::move(fix));
    }
    if (roots.empty()) continue;
    set_costs(roots, share_savings(schedule_, fixes, earlier_fixes), share_of_cluster());
    limit_delays(roots, fixes);
    for (const Fix& fix : fixes) earlier_fixes.fix.include(fix);
  }

  for (size_t at = 0; at < findings.size(); ++at) {
    Candidate& effect = findings[at];
    const Candidate& root = findings[root_of(at)];
    if (&effect == &root || !effect.lost_seconds) continue;
    effect.lost_seconds = effect.joint_lost_seconds = std::min(effect.joint_lost_seconds, root.lost_seconds);
    effect.lost_core_seconds = std::min(effect.lost_core_seconds, root.lost_core_seconds);
    effect.paid_with.clear();
  }
}

// A slow task matters on few cores because it would on many, but not if a parallel stage would hide it there too.
void Pricing::limit_delays(std::span<Candidate* const> findings, std::span<const Fix> fixes) const {
  const auto is_hidden = [](const Candidate* finding) {
    return finding->impact.delay_ms > 2 * finding->impact.lost_ms.value_or(0);
  };
  std::vector<Period> periods;
  int64_t stage_ms = 0;
  for (const StageOutline& stage : stages_) stage_ms += periods.emplace_back(stage.ran).ms();
  if (std::ranges::none_of(findings, is_hidden) || Coverage(std::move(periods)).of(schedule_.period) >= stage_ms)
    return;
  constexpr double kAmple = 1e6;
  const std::vector<Saving> savings = share_savings(schedule_, fixes, {.cores_factor = kAmple});
  for (size_t at = 0; at < findings.size(); ++at) {
    Impact& impact = findings[at]->impact;
    impact.delay_ms = std::min(impact.delay_ms, 2 * std::max(savings[at].joint_ms, impact.lost_ms.value_or(0)));
  }
}

// The cores that other queries were using are not this one's to free.
double Pricing::share_of_cluster() const {
  const Coverage period({schedule_.period});
  double own = 0;
  double others = 0;
  for (const StageOutline& stage : stages_) own += work_ms(stage.tasks);
  for (const StageOutline& stage : neighbours_)
    others += work_ms(stage.tasks) * ratio(period.of(stage.ran), stage.ran.ms());
  return others == 0 ? 1 : own / (own + others);
}

void Pricing::keep_fixes(std::span<const Candidate> findings) const {
  std::unordered_map<int64_t, std::vector<const StageFix*>> by_stage;
  for (const Candidate& finding : findings) {
    if (finding.intended) continue;  // the job needs that work, so the run cannot save it
    for (const StageFix& fix : finding.fix.stages) by_stage[stage_key(fix.stage_id, fix.attempt)].push_back(&fix);
  }
  for (const StageOutline& stage : stages_)
    subject_.outline.add_fixes(stage, by_stage[stage_key(stage.id, stage.attempt)]);
}

}  // namespace sparkwatch
