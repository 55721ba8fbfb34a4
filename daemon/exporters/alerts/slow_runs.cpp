#include "exporters/alerts/slow_runs.hpp"

#include <utility>

#include "detectors/history.hpp"
#include "model/hash.hpp"

namespace sparkwatch {

RunUpdate slow_run_update(const SightingContext& context, const Run& run, const std::optional<Finding>& finding,
                          bool found_before) {
  // A run's end says nothing of its length, so only a verdict clears such an alert.
  const uint64_t subject = stable_hash("length", subject_of(run, {}, {}));
  RunUpdate update;
  if (!finding) {
    update.withdrawn = {finding_key(context.run_key, slow_run_id(run))};
    if (run.latest_event_at >= context.history_before) update.ended = {{subject}, run.started_at};
    return update;
  }
  Observation observation{.sighting = sight(context, {run, {}, !finding->provisional, {}}, *finding)};
  observation.sighting.subject = subject;
  if (found_before) {
    observation.notified = observation.sighting.notifies();
    observation.previous = observation.sighting.version;
    // An overrun is seen anew each time, which keeps its alert up.
    if (finding->provisional) observation.previous->observed_at = run.started_at;
  }
  update.observations.push_back(std::move(observation));
  return update;
}

}  // namespace sparkwatch
