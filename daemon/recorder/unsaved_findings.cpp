#include "recorder/unsaved_findings.hpp"

namespace sparkwatch {
namespace {

void count(UnsavedFindings::Item& item, Tally& tally) {
  FindingProgress& progress = item.record.progress;
  if (item.confirmed && !std::exchange(progress.counted, true)) {
    tally.add_finding({item.record.kind, item.cause, progress.version.severity}, {1, progress.version.observed_at});
  }
  // A stream's finding comes again and again, each time with its loss so far.
  if (progress.version.root && item.final_lost_seconds > progress.counted_lost_seconds) {
    tally.lost_seconds[item.record.kind] += item.final_lost_seconds - progress.counted_lost_seconds;
    progress.counted_lost_seconds = item.final_lost_seconds;
  }
}

}  // namespace

bool is_notable(const FindingVersion& version) { return version.root && version.severity >= Severity::warning; }

void UnsavedFindings::put(Item item) {
  std::optional<Item>& place = items_[item.record.id];
  place = std::move(item);
}

void UnsavedFindings::save(Database& database, uint64_t run_key, std::map<JobLabels, Tally>& tallies, Timestamp now) {
  for (auto& [id, item] : items_) {
    if (!item) {
      delete_finding(database, run_key, id);
      continue;
    }
    if (const auto before = load_progress(database, run_key, id)) {
      item->previous = before->version;
      item->record.progress = *before;
    }
    item->record.progress.version = item->sighting.version;
    count(*item, tallies[item->sighting.job]);
    save_finding(database, run_key, item->record, now);
  }
}

void UnsavedFindings::notify(AlertPolicy& policy, uint64_t run_key, Timestamp history_before, Timestamp now) const {
  for (const auto& [id, item] : items_) {
    if (!item || item->sighting.version.observed_at < history_before) continue;
    const bool was_observed = item->previous && item->previous->observed_at >= history_before;
    policy.observe(item->sighting, was_observed ? item->previous : std::nullopt, now);
  }
  // Last, so that an alert stays up when one finding takes another's place.
  for (const auto& [id, item] : items_) {
    if (!item) policy.withdraw(finding_key(run_key, id), now);
  }
}

std::string UnsavedFindings::news() const {
  std::string text;
  for (const auto& [id, item] : items_) {
    if (!item) continue;
    const auto& previous = item->previous;
    if (!previous || !is_notable(*previous) || item->sighting.version.severity > previous->severity) text += item->text;
  }
  return text;
}

}  // namespace sparkwatch
