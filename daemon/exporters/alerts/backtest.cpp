#include "exporters/alerts/backtest.hpp"

#include <algorithm>
#include <utility>

#include "exporters/alerts/slow_runs.hpp"
#include "model/hash.hpp"

namespace sparkwatch {
namespace {

void drop_words(Sighting& sighting) { sighting.annotations = {{"summary", ""}}; }

bool differs_only_in_version(const Sighting& left, const Sighting& right) {
  return left.labels == right.labels && left.verdict == right.verdict;
}

}  // namespace

void BacktestLog::add_review(const Review& review) {
  sightings_.on_review(
      context_of(review.run), review, [](const Finding&) { return 0; }, false);
  add_step(review.run, false);
}

void BacktestLog::add_review(const RunReview& review) {
  sightings_.on_run_review(context_of(review.run), review, false);
  add_step(review.run, false);
}

void BacktestLog::add_end(const Run& run) { add_step(run, true); }

SightingContext BacktestLog::context_of(const Run& run) {
  if (run_key_ == 0) run_key_ = stable_hash(run.id.empty() ? path_ : run.identity());
  return {rule_, no_links_, run_key_};
}

void BacktestLog::add_step(const Run& run, bool finished) {
  RunUpdate update = sightings_.take_update(context_of(run), run, finished, progress_);
  Step step{.at = run.latest_event_at};
  for (auto& [sighting, previous, notified] : std::exchange(update.observations, {})) {
    below_minimum_.erase(sighting.finding);
    if (sighting.verdict == NotificationRule::Verdict::below_minimum) below_minimum_.insert(sighting.finding);
    if (sighting.verdict == NotificationRule::Verdict::never && !notified) continue;
    drop_words(sighting);
    auto& shared = shared_[sighting.finding];
    if (!shared || !differs_only_in_version(*shared, sighting)) shared = std::make_shared<const Sighting>(sighting);
    step.seen.push_back({shared, sighting.version, previous, notified, sighting.lost_seconds});
  }
  for (const uint64_t finding : update.withdrawn) below_minimum_.erase(finding);
  if (update.costs) {
    for (auto& [key, sighting] : update.costs->untold) drop_words(sighting);
  }
  if (!update.withdrawn.empty() || update.costs || update.ended) {
    step.rest = std::make_shared<const RunUpdate>(std::move(update));
  }
  if (step.rest || !step.seen.empty()) steps_.push_back(std::move(step));
}

void Backtest::add(BacktestLog log, const Run& run) {
  const std::pair extent(run.latest_event_at, run.status != Status::running);
  const auto [kept, is_new] = runs_.try_emplace(log.run_key_);
  if (is_new || extent > kept->second.extent) {
    kept->second = {extent, std::ssize(log.below_minimum_), std::move(log.steps_)};
  }
  if (run.attempt) drop_failure_if_retried(run, log.run_key_);
}

void Backtest::drop_failure_if_retried(const Run& run, uint64_t run_key) {
  std::pair earlier(run.started_at, run_key);
  auto& last = last_attempts_.try_emplace(run.id, earlier).first->second;
  if (earlier == last) return;
  if (earlier > last) std::swap(earlier, last);
  KeptRun& retried = runs_.at(earlier.second);
  // The last steps are those of its closing. A stream's failure before them was told at once.
  for (BacktestLog::Step& step : retried.steps) {
    if (step.at < retried.extent.first) continue;
    std::erase_if(step.seen, [](const BacktestLog::Seen& seen) { return seen.sighting->kind == kRunFailed; });
  }
}

void Backtest::add(const RunVerdict& verdict, const NotificationRule& rule) {
  const Run& run = verdict.stored.run;
  const uint64_t key = verdict.stored.entry.key;
  const Links no_links;
  RunUpdate update = slow_run_update({rule, no_links, key}, run, verdict.regression, false);
  KeptRun& kept = runs_[key];
  for (const Observation& observation : update.observations) {
    kept.below_minimum += observation.sighting.verdict == NotificationRule::Verdict::below_minimum ? 1 : 0;
  }
  kept.steps.push_back({.at = run.latest_event_at, .rest = std::make_shared<const RunUpdate>(std::move(update))});
}

Backtest::Outcome Backtest::run(const AlertOptions& options) const {
  Outcome outcome{.runs = std::ssize(runs_)};
  std::vector<const BacktestLog::Step*> steps;
  for (const auto& [run_key, kept] : runs_) {
    outcome.below_minimum += kept.below_minimum;
    for (const BacktestLog::Step& step : kept.steps) steps.push_back(&step);
  }
  std::ranges::stable_sort(steps, {}, &BacktestLog::Step::at);

  AlertPolicy policy(options);
  std::map<uint64_t, std::pair<Timestamp, Severity>> told;
  Timestamp tidied_at = 0;
  for (const BacktestLog::Step* step : steps) {
    if (step->at - tidied_at >= kMinuteMs) policy.forget_old(tidied_at = step->at);
    RunUpdate update = step->rest ? *step->rest : RunUpdate{};
    for (const auto& [sighting, version, previous, notified, lost_seconds] : step->seen) {
      update.observations.push_back({*sighting, previous, notified});
      update.observations.back().sighting.version = version;
      update.observations.back().sighting.lost_seconds = lost_seconds;
    }
    policy.update(update, step->at);
    for (const uint64_t key : policy.take_changes().keys) {
      const auto found = policy.alerts().find(key);
      if (found == policy.alerts().end() || found->second.capped) continue;
      const Alert& alert = found->second;
      const std::pair start(alert.notice.starts_at, alert.severity);
      if (std::exchange(told[key], start) != start) {
        outcome.notifications.push_back({step->at, alert.kind, alert.notice.labels});
      }
    }
  }
  outcome.capped = policy.capped();
  return outcome;
}

}  // namespace sparkwatch
