#include <algorithm>
#include <array>

#include "detectors/inspection.hpp"
#include "plan/join_semantics.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::large_broadcast {
namespace {

using enum Threshold::Type;
constexpr Threshold kSize{"size", size, 128 * kMiB, "Minimum size of the broadcast."};
constexpr Threshold kMemoryShare{"memory_share", share, 0.04, "Minimum share of the driver's or the executors' heap."};
constexpr Threshold kWarningShare{"warning_share", share, 0.25, "Share of that heap from which it is a warning."};
constexpr Threshold kWarningSize{"warning_size", size, 4 * kGiB,
                                 "Size from which it is always a warning. Spark fails a broadcast at 8 GB."};
constexpr std::array kThresholds{&kSize, &kMemoryShare, &kWarningShare, &kWarningSize};

// The driver's heap is often set outside Spark's properties, so it counts only where it is known.
const SparkSetting& smallest_heap(const SparkSettings& settings) {
  const bool driver_is_smaller =
      settings.given(spark::kDriverMemory) && settings[spark::kDriverMemory] < settings[settings.task_heap()];
  return driver_is_smaller ? spark::kDriverMemory : settings.task_heap();
}

Advice how_to_avoid(const Plan& plan, NodeIndex broadcast, const SparkSettings& settings) {
  const NodeIndex join = consumer_of(plan, broadcast);
  if (join != kNoNode && plan[join].role == Role::join) {
    if (is_not_in(plan[join])) {
      return {
          "Spark always broadcasts for NOT IN, whatever the hints: if neither side of it can be null, write NOT "
          "EXISTS, "
          "which then gives the same rows and can shuffle"};
    }
    if (read_join(plan[join]).strategy == JoinStrategy::nested_loop) {
      return {
          "a join without an equality cannot shuffle by key: add an equality that every match already meets, and "
          "remove any BROADCAST hint"};
    }
  }
  std::vector<Proposal> changes;
  for (const SparkSetting* threshold : {&spark::kBroadcastThreshold, &spark::kAdaptiveBroadcastThreshold}) {
    if (settings[*threshold] > threshold->standard)
      changes.push_back(settings.propose(*threshold, round_size_down(std::min(settings[*threshold] / 4, 64 * kMiB))));
  }
  if (!changes.empty()) return advise_setting("remove any BROADCAST hint and", changes, ", so that this join shuffles");
  return {
      "remove the BROADCAST hint; if there is none, Spark's estimate was wrong, so use a MERGE hint or refresh the "
      "table's statistics"};
}

void check(Inspection& inspection) {
  for (const NodeIndex index : inspection.final_nodes(Role::broadcast)) {
    const Node& node = inspection.plan()[index];
    const int64_t bytes = node.total(Meaning::data_size).value_or(0);
    if (!inspection.reaches(bytes, kSize)) continue;
    const SparkSettings settings = inspection.settings();
    const SparkSetting& heap = smallest_heap(settings);
    const double heap_share = ratio(bytes, settings[heap]);
    if (heap_share < inspection.limit(kMemoryShare) && !inspection.reaches(saturating_add(bytes, bytes), kWarningSize))
      continue;

    const std::string table = table_behind(inspection.plan(), inspection.names(), index);
    Candidate& finding = inspection.report(index);
    finding.impact.much_data = heap_share >= inspection.limit(kWarningShare) || inspection.reaches(bytes, kWarningSize);
    finding.summary =
        fmt::format("{}{} is {}, {} of the {} in `{}`", finding.node, table.empty() ? "" : " of " + named(table, ""),
                    format_bytes(bytes), format_percent(heap_share), settings.size_text(heap), heap.key);
    finding.name_table(table);
    finding.caption = fmt::format("{} on the driver and on every executor", format_bytes(bytes));
    finding.add("bytes", bytes);
    finding.add("rows", own_rows(node).value_or(0));
    finding.add("heap_bytes", settings[heap]);
    finding.add("broadcast_ms", own_time_ms(node).value_or(0));
    finding.advice.push_back(how_to_avoid(inspection.plan(), index, settings));
    finding.advice.emplace_back("or drop the columns and rows that the result does not need before the join");
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "large_broadcast",
    .name = "Large broadcast",
    .title = "A broadcast is large for the memory that must hold it",
    .checks =
        R"(A broadcast is at least `size`, and at least `memory_share` of the driver's or the executors' heap,
whichever is smaller. It is a warning if it reaches `warning_share` of that heap, or `warning_size`.)",
    .details = R"(From half of `warning_size`, a broadcast is reported whatever the heap.)",
    .hurts =
        R"(The driver collects and builds it while the cluster waits, and every executor keeps a copy. When the
table grows, the job runs out of memory or times out.)",
    .fix =
        R"(Remove the hint, lower the broadcast threshold, or make the broadcast side smaller first. Spark
broadcasts for NOT IN and for a join with no equality whatever the hints, so those must be rewritten.)",
    .before = R"(`claims.join(broadcast(parcels), "parcel_id")`)",
    .after = R"(`claims.join(parcels, "parcel_id")`)",
    .thresholds = kThresholds,
    .check = check};

}  // namespace sparkwatch::kinds::large_broadcast
