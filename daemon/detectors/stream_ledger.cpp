#include "detectors/stream_ledger.hpp"

#include <algorithm>
#include <limits>

#include "detectors/causes.hpp"
#include "detectors/inspection.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kWindowBatches = 20;
// Fewer is a hiccup, or the first batch warming up.
constexpr size_t kLeastRecurrences = 3;
constexpr size_t kMostStreams = 1000;
constexpr size_t kMostFaultsOfAStream = 100;

template <typename Value>
void keep_window(std::map<int64_t, Value>& by_batch, int64_t latest) {
  by_batch.erase(by_batch.begin(), by_batch.upper_bound(latest - kWindowBatches));
}

// Stage ids and accumulators are new in each batch, but the operator and its keys are not.
std::string fault_id(const Subject& batch, const MicroBatch& which, const Candidate& finding) {
  std::string anchor = fmt::format("{}/{}/{}", which.stream_id, finding.cause, finding.node);
  if (finding.keys) anchor += "/" + *finding.keys;
  return finding_id(batch.run, finding.kind, anchor);
}

}  // namespace

StreamLedger::Stream& StreamLedger::stream_of(const Query& batch) {
  const MicroBatch& which = batch.batch.value();
  if (streams_.size() == kMostStreams && !streams_.contains(which.stream_id)) {
    streams_.erase(
        std::ranges::min_element(streams_, {}, [](const auto& each) { return each.second.latest_batch_at; }));
  }
  Stream& stream = streams_[which.stream_id];
  stream.latest_batch_at = batch.latest_event_at;
  // A batch can be several executions, one inside the other.
  int64_t& duration = stream.recent_durations[which.number];
  duration = std::max(duration, batch.duration_ms());
  keep_window(stream.recent_durations, which.number);
  return stream;
}

// False while there is nothing to say, or while what was a warning is no more than a trace.
bool StreamLedger::record(Fault& fault, const Stream& stream, const Subject& batch, Candidate& candidate) {
  const int64_t number = batch.query.batch.value().number;
  if (!fault.recent.emplace(number, candidate.impact).second) return false;
  keep_window(fault.recent, number);
  if (fault.recent.size() == 1) fault.batches.forget_worst();  // a new episode
  const int64_t cost_ms = std::max(candidate.impact.lost_ms.value_or(0), candidate.impact.delay_ms);
  // Batches are graded together, so only their costs rank them.
  if (fault.batches.add(candidate, {Severity::info, static_cast<double>(cost_ms)})) fault.worst_batch = number;

  Impact sum{.lost_ms = 0, .ceiling = candidate.impact.ceiling};
  for (const auto& [each, impact] : fault.recent) {
    sum.lost_ms = sum.lost_ms.value_or(0) + impact.lost_ms.value_or(0);
    sum.delay_ms += impact.delay_ms;
    sum.much_data |= impact.much_data;
    sum.failed_query |= impact.failed_query;
  }
  int64_t window_ms = 0;
  for (const auto& [each, duration] : stream.recent_durations) window_ms += duration;
  // Until a slow task has recurred, its share of so few batches says nothing, and only an absolute loss counts.
  const bool is_passing = candidate.impact.delay_ms > 0 && fault.recent.size() < kLeastRecurrences;
  const Severity severity = grade(sum, is_passing ? std::numeric_limits<int64_t>::max() : window_ms, batch.tuning);
  // Skew in every batch so far is shown all the same, since a run with `availableNow` may have only one.
  const bool is_hiccup =
      is_passing && (candidate.kind != "skew" || fault.recent.size() < stream.recent_durations.size());
  if (severity == Severity::info && (is_hiccup || fault.severity > Severity::info)) return false;
  fault.severity = severity;
  return true;
}

std::vector<Finding> StreamLedger::inspect_batch(const Subject& batch) {
  const MicroBatch& which = batch.query.batch.value();
  Stream& stream = stream_of(batch.query);
  Inspection inspection(batch, ended_stages(batch.query), true);
  inspection.run_all();
  batch.show_run_checks(inspection);
  std::vector<Candidate> updated;
  for (Candidate& candidate : inspection.take_candidates()) {
    candidate.id = fault_id(batch, which, candidate);
    Fault& fault = stream.faults[candidate.id];
    if (!record(fault, stream, batch, candidate)) continue;
    candidate.severity = fault.severity;
    updated.push_back(std::move(candidate));
  }
  // Causes are linked by this batch's stages and nodes; the words and figures are then the worst batch's.
  link_causes(updated, {}, batch.query.plan);
  std::vector<Finding> findings;
  for (const Candidate& latest : updated) {
    const Fault& fault = stream.faults.at(latest.id);
    Finding& finding = findings.emplace_back(
        fault.batches.with_totals(fault.worst_batch == which.number ? latest : fault.batches.worst()));
    finding.severity = fault.severity;
    finding.caused_by = latest.caused_by;
    finding.observed_at = latest.observed_at;
    finding.paid_with.clear();
    finding.summary += fmt::format(", in batch {}; it happened in {} of the stream's last {} batches",
                                   fault.worst_batch, fault.recent.size(), stream.recent_durations.size());
    finding.evidence.insert(
        finding.evidence.end(),
        {{"batches", fault.batches.count()}, {"worst_batch", fault.worst_batch}, {"latest_batch", which.number}});
  }
  while (stream.faults.size() > kMostFaultsOfAStream) {
    stream.faults.erase(std::ranges::min_element(stream.faults, {},
                                                 [](const auto& each) { return each.second.recent.rbegin()->first; }));
  }
  return findings;
}

}  // namespace sparkwatch
