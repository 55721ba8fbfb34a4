#include "recorder/run_alerts.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "pipeline/clock.hpp"
#include "text/finding_text.hpp"

namespace sparkwatch {
namespace {

bool is_printed(const FindingVersion& version) { return version.root && version.severity >= Severity::warning; }

}  // namespace

void RunAlerts::note_query(const Review& review, const JobLabels& job) {
  if (review.query.latest_event_at >= recorded_.history_before) note_completed(subjects_, review, job);
}

void RunAlerts::put(const Review& review, const Finding& finding, const JobLabels& job, int64_t query_key) {
  Item item{.sighting = sight(review, finding, recorded_.key, job, recorded_.links, query_key)};
  note_lateness(item.sighting, review.run, wall_clock());
  static const Terminal kOutput = Terminal::of(STDOUT_FILENO);
  if (is_printed(item.sighting.version)) item.text = finding_text(finding, review, kOutput) + "\n";
  items_[finding.id] = std::move(item);
}

void RunAlerts::withdraw(const std::vector<std::string>& ids) {
  for (const std::string& id : ids) items_[id].reset();
}

void RunAlerts::update_versions(ProgressById& progress) {
  for (auto& [id, item] : items_) {
    if (!item) continue;
    const auto [entry, is_new] = progress.try_emplace(id);
    if (!is_new) item->previous = entry->second.version;
    entry->second.version = item->sighting.version;
  }
}

void RunAlerts::notify(AlertPolicy& policy, Timestamp now) const {
  for (const auto& [id, item] : items_) {
    if (!item || item->sighting.version.observed_at < recorded_.history_before) continue;
    const bool was_observed = item->previous && item->previous->observed_at >= recorded_.history_before;
    policy.observe(item->sighting, was_observed ? item->previous : std::nullopt, now);
  }
  // Last, so that an alert stays up when one finding takes another's place.
  for (const auto& [id, item] : items_) {
    if (!item) policy.withdraw(finding_key(recorded_.key, id), now);
  }
}

void RunAlerts::end_run(AlertPolicy& policy, const Run& run, Timestamp now) const {
  policy.end_run({subjects_, run.started_at}, now);
}

void RunAlerts::print() const {
  std::string text;
  for (const auto& [id, item] : items_) {
    if (!item) continue;
    const auto& previous = item->previous;
    if (!previous || !is_printed(*previous) || item->sighting.version.severity > previous->severity) text += item->text;
  }
  if (text.empty()) return;
  // Nothing depends on standard output, so a closed one is no reason to fail.
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace sparkwatch
