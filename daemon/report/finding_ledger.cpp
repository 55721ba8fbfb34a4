#include "report/finding_ledger.hpp"

#include <algorithm>

namespace sparkwatch {

void FindingLedger::record(const Review& review, const std::function<std::string(const Finding&)>& render) {
  for (const std::string& id : review.withdrawn) entries_.erase(id);
  if (review.final) record(review.findings, render);
}

void FindingLedger::record(std::span<const Finding> findings,
                           const std::function<std::string(const Finding&)>& render) {
  // Every id goes in first, so that `render` can ask whether a finding's root is here.
  for (const Finding& finding : findings) entries_.try_emplace(finding.id);
  for (const Finding& finding : findings) {
    Entry& entry = entries_.at(finding.id);
    if (entry.id.empty()) {
      entry = {.id = finding.id, .arrival = arrivals_++, .first_text = texts_.append(render(finding))};
    } else {
      entry.updated_text = render(finding);
    }
    entry.caused_by = finding.caused_by;
    entry.severity = finding.severity;
    entry.accepted = !finding.accepted.empty();
    const Detector* detector = detector_for(finding.kind);
    entry.is_urgent = detector != nullptr && detector->always_notifies;
    entry.lost_seconds = finding.lost_seconds;
  }
}

std::vector<const FindingLedger::Entry*> FindingLedger::by_cost() const {
  std::vector<const Entry*> ordered;
  ordered.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) ordered.push_back(&entry);
  std::ranges::sort(ordered, [](const Entry* left, const Entry* right) {
    if (left->is_urgent != right->is_urgent) return left->is_urgent;
    const Finding first{.severity = left->severity, .lost_seconds = left->lost_seconds};
    const Finding second{.severity = right->severity, .lost_seconds = right->lost_seconds};
    return more_costly(first, second) || (!more_costly(second, first) && left->arrival < right->arrival);
  });
  return ordered;
}

std::string FindingLedger::text(const Entry& entry) const {
  return entry.updated_text.empty() ? texts_.read(entry.first_text) : entry.updated_text;
}

FindingTally FindingLedger::tally() const {
  FindingTally tally;
  for (const auto& [id, entry] : entries_) {
    ++(entry.accepted ? tally.accepted : tally.by_severity.at(static_cast<size_t>(entry.severity)));
  }
  return tally;
}

}  // namespace sparkwatch
