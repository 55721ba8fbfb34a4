#include "exporters/alerts/backtest.hpp"

#include <algorithm>

namespace sparkwatch {

void Backtest::add_review(const Review& review, uint64_t run_key, const JobLabels& job) {
  const Timestamp now = review.run.latest_event_at;
  note_completed(subjects_, review, job);
  for (const Finding& finding : review.findings) {
    Sighting sighting = sight(review, finding, run_key, job, {}, 0);
    if (!latest_.contains(sighting.finding) && !notifies(options_, sighting.kind, sighting.version)) continue;
    Step& step = latest_[sighting.finding];
    if (step.sighting) step.previous = step.version;
    step.at = now;
    step.version = sighting.version;
    if (!step.sighting || step.sighting->labels != sighting.labels) {
      sighting.annotations = {{"summary", ""}};
      step.sighting = std::make_shared<const Sighting>(std::move(sighting));
    }
    steps_.push_back(step);
  }
  for (const std::string& id : review.withdrawn) {
    if (latest_.erase(finding_key(run_key, id)) > 0)
      steps_.push_back({.at = now, .withdrawn = finding_key(run_key, id)});
  }
}

void Backtest::add_end(const Run& run) {
  if (run.status == Status::running) return;
  const EndedRun run_key{subjects_, run.started_at};
  steps_.push_back({.at = run.latest_event_at, .ended = std::make_shared<const EndedRun>(run_key)});
}

void Backtest::merge(Backtest log) { std::ranges::move(log.steps_, std::back_inserter(steps_)); }

Backtest::Outcome Backtest::run() {
  std::ranges::stable_sort(steps_, {}, &Step::at);
  AlertPolicy policy(options_);
  Outcome outcome;
  std::map<uint64_t, std::pair<Timestamp, Severity>> notified;
  Timestamp tidied_at = 0;
  for (const Step& step : steps_) {
    if (step.at - tidied_at >= kMinuteMs) policy.forget_old(tidied_at = step.at);
    if (step.withdrawn) policy.withdraw(*step.withdrawn, step.at);
    if (step.ended) policy.end_run(*step.ended, step.at);
    if (step.sighting) {
      Sighting sighting = *step.sighting;
      sighting.version = step.version;
      policy.observe(sighting, step.previous, step.at);
    }
    for (const uint64_t key : policy.take_changes().keys) {
      const auto found = policy.alerts().find(key);
      if (found == policy.alerts().end() || found->second.capped) continue;
      const Alert& alert = found->second;
      const std::pair start(alert.notice.starts_at, alert.severity);
      if (std::exchange(notified[key], start) != start) {
        outcome.notifications.push_back({step.at, alert.kind, alert.notice.labels});
      }
    }
  }
  outcome.capped = policy.capped();
  return outcome;
}

}  // namespace sparkwatch
