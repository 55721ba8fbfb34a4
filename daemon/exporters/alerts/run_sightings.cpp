#include "exporters/alerts/run_sightings.hpp"

#include <algorithm>
#include <utility>

#include "reconstructor/query_shape.hpp"

namespace sparkwatch {
namespace {

// A shared server can run distinct queries for months.
constexpr size_t kMostSubjects = 5000;
constexpr size_t kMostProblemsOfRun = 200;

}  // namespace

void RunSightings::on_review(const SightingContext& context, const Review& review, const QueryKey& query_key,
                             bool is_replay) {
  const Query& query = review.query;
  for (const std::string& id : review.withdrawn) {
    open_.erase(id);
    if (!is_replay) withdraw(id);
  }
  const std::vector<Finding> own = review.final ? review.own_findings() : std::vector<Finding>();
  auto next_own = own.begin();
  for (const Finding& finding : review.findings) {
    Sighting sighting = sight(context, review, finding, query_key(finding));
    if (review.final && query.status == Status::failed && finding.severity == Severity::critical &&
        sighting.notifies() && sighting.subject != 0 && told_failed_stages_.size() < kMostSubjects) {
      told_failed_stages_.emplace(sighting.stage, sighting.finding);
    }
    if (next_own != own.end() && next_own->id == finding.id) add_cost(*next_own++, own, sighting);
    put(finding, std::move(sighting), is_replay);
    if (review.final && !query.batch) open_.erase(finding.id);
  }
  // A stream's alert lapses instead, once its batches stop showing the problem.
  const bool can_clear = review.final && query.status == Status::completed && !query.batch;
  if (can_clear && query.latest_event_at >= context.history_before && subjects_.size() < kMostSubjects) {
    const std::string shape = review.findings.empty() ? query_shape(query) : review.findings.front().shape;
    subjects_.insert(subject_of(review.run, query, shape));
  }
}

void RunSightings::on_run_review(const SightingContext& context, const RunReview& review, bool is_replay) {
  std::set<std::string> gone = std::exchange(run_findings_, {});
  for (const std::string& id : gone) remove_cost(id);
  for (const Finding& finding : review.findings) {
    gone.erase(finding.id);
    run_findings_.insert(finding.id);
    Sighting sighting = sight(context, review, finding);
    if (finding.kind == kRunFailed && sighting.stage != 0 && sighting.notifies()) keep_to_one_alert(sighting);
    add_cost(finding, review.findings, sighting);
    put(finding, std::move(sighting), is_replay);
  }
  for (const std::string& id : gone) {
    open_.erase(id);
    if (!is_replay) withdraw(id);
  }
  run_reviewed_ |= !is_replay;
}

// A finding that has notified of failing the stage speaks for the run. Otherwise the run speaks for the stage's.
void RunSightings::keep_to_one_alert(Sighting& failure) {
  if (const auto told = told_failed_stages_.find(failure.stage); told != told_failed_stages_.end())
    failure.told_by = told->second;
  std::erase_if(problems_, [&](const auto& problem) {
    return problem.second.latest.stage == failure.stage && !problem.second.latest.notifies();
  });
}

RunUpdate RunSightings::take_update(const SightingContext& context, const Run& run, bool finished,
                                    ProgressById& progress) {
  RunUpdate update;
  for (auto& [id, observation] : pending_) {
    if (!observation) {
      progress.erase(id);
      update.withdrawn.push_back(finding_key(context.run_key, id));
      continue;
    }
    const auto [entry, is_new] = progress.try_emplace(id);
    const FindingVersion previous = std::exchange(entry->second.version, observation->sighting.version);
    if (!is_new) observation->previous = previous;
    observation->notified &= !is_new && previous.root && previous.observed_at >= context.history_before;
    update.observations.push_back(std::move(*observation));
  }
  const bool ended = finished && run.has_ended();
  if (run_reviewed_ || finished) add_costs(context, run, ended, update);
  if (ended) {
    update.ended = {subjects_, run.started_at};
    if (run.status == Status::completed && run.latest_event_at >= context.history_before) {
      update.ended->subjects.insert(subject_of(run, {}, {}));
    }
  }
  discard_update();
  return update;
}

void RunSightings::discard_update() {
  pending_.clear();
  run_reviewed_ = false;
}

void RunSightings::put(const Finding& finding, Sighting sighting, bool is_replay) {
  OpenFinding& open = open_[finding.id];
  // A silent stage loses its figure when its log is given up, and is no better for that.
  if (finding.provisional && !finding.lost_seconds && open.notifies &&
      sighting.verdict == NotificationRule::Verdict::below_minimum) {
    sighting.verdict = NotificationRule::Verdict::notifies;
  }
  const bool notified = std::exchange(open.notifies, sighting.notifies());
  if (is_replay) return;
  std::optional<Observation>& pending = pending_[finding.id];
  if (!pending) pending.emplace().notified = notified;
  pending->sighting = std::move(sighting);
}

// A stream's finding comes again and again, each time with its loss so far.
void RunSightings::add_cost(const Finding& finding, std::span<const Finding> others, const Sighting& sighting) {
  if (sighting.verdict == NotificationRule::Verdict::never) return;
  double lost = finding.lost_core_seconds.value_or(0);
  for (const Finding& other : others) {
    if (other.paid_with == finding.id) lost += other.lost_core_seconds.value_or(0);
  }
  if (lost <= 0) return;
  OpenFinding& open = open_[finding.id];
  open.problem = hash_of(sighting.labels);
  Problem& problem = problems_[open.problem];
  (sighting.about_run ? problem.in_run : problem.in_queries) += lost - std::exchange(open.lost_core_seconds, lost);
  problem.latest = sighting;
  if (problems_.size() <= kMostProblemsOfRun) return;
  problems_.erase(
      std::ranges::min_element(problems_, {}, [](const auto& each) { return each.second.lost_core_seconds(); }));
}

void RunSightings::remove_cost(const std::string& id) {
  OpenFinding& open = open_[id];
  const double lost = std::exchange(open.lost_core_seconds, 0);
  if (const auto problem = problems_.find(open.problem); problem != problems_.end()) {
    problem->second.in_run -= lost;
  }
}

void RunSightings::add_costs(const SightingContext& context, const Run& run, bool ended, RunUpdate& update) const {
  // History counts as far as it shares a day with news.
  if (run.account.allocated_core_ms <= 0 || run.latest_event_at < context.history_before - kDayMs) return;
  update.costs = {.job_key = hash_of(job_of(run, {}).all),
                  .run_key = context.run_key,
                  .cost = {.started_at = run.started_at,
                           .latest_at = run.latest_event_at,
                           .ended = ended,
                           .core_seconds = static_cast<double>(run.account.allocated_core_ms) / kSecondMs}};
  for (const auto& [key, problem] : problems_) {
    update.costs->cost.lost_core_seconds[key] = problem.lost_core_seconds();
    if (!problem.latest.notifies() && !problem.latest.is_history) update.costs->untold[key] = problem.latest;
  }
}

}  // namespace sparkwatch
