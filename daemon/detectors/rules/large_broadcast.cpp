#include <algorithm>
#include <array>

#include "detectors/inspection.hpp"
#include "plan/join_semantics.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::large_broadcast {
namespace {

using enum Threshold::Type;
constexpr Threshold kSize{"size", size, 128 * kMiB, "The broadcast is this large."};
constexpr Threshold kMemoryShare{"memory_share", share, 0.04,
                                 "It is this share of the driver's or an executor's heap, or half of `warning_size`."};
constexpr Threshold kWarningShare{"warning_share", share, 0.25, "This share of that heap is a warning."};
constexpr Threshold kWarningSize{"warning_size", size, 4 * kGiB,
                                 "So is this size, since Spark fails a broadcast at 8 GB."};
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
    .title = "A broadcast is large against the memory that must hold it",
    .checks =
        R"(The built size of each BroadcastExchange, against the smaller of the driver's and the executors' heaps.)",
    .hurts =
        R"(The driver collects and builds it alone while the cluster waits, every executor keeps a copy, and when the table
grows the job fails with an out-of-memory error or a timeout.)",
    .fix = R"(Remove the hint or lower the broadcast threshold, or cut the broadcast side down first. NOT IN and a join
without an equality are broadcast whatever the hints, and must be rewritten.)",
    .thresholds = kThresholds,
    .check = check};

}  // namespace sparkwatch::kinds::large_broadcast
