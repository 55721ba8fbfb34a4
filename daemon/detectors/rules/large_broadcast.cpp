#include <algorithm>
#include <array>

#include "detectors/inspection.hpp"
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
      settings.given(spark::kDriverMemory) && settings[spark::kDriverMemory] < settings[settings.task_memory()];
  return driver_is_smaller ? spark::kDriverMemory : settings.task_memory();
}

void check(Inspection& inspection) {
  for (const NodeIndex index : inspection.final_nodes(Role::broadcast)) {
    const Node& node = inspection.plan()[index];
    const int64_t bytes = node.total(metric_names::kDataSize).value_or(0);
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
                    format_bytes(bytes), format_percent(heap_share), format_bytes(settings[heap]), heap.key);
    finding.caption = fmt::format("{} on the driver and on every executor", format_bytes(bytes));
    finding.add("bytes", bytes);
    finding.add("rows", own_rows(node).value_or(0));
    finding.add("heap_bytes", settings[heap]);
    finding.add("broadcast_ms", own_time_ms(node).value_or(0));
    const int64_t threshold = settings[spark::kBroadcastThreshold];
    finding.advice.push_back(threshold > spark::kBroadcastThreshold.standard
                                 ? fmt::format("remove any BROADCAST hint and set {}, so that this join shuffles",
                                               settings.change(spark::kBroadcastThreshold,
                                                               round_size_down(std::min(threshold / 4, 64 * kMiB))))
                                 : "remove the BROADCAST hint; if there is none, Spark's estimate was wrong, so use a "
                                   "MERGE hint or refresh the table's statistics");
    finding.advice.emplace_back("or select fewer of its columns and rows before the join");
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "large_broadcast",
    .title = "A broadcast is large against the memory that must hold it",
    .checks =
        R"(The built size of each BroadcastExchange, against the smaller of the driver's and the executors' heaps.)",
    .hurts =
        R"(The driver collects and builds it alone while the cluster waits, every executor keeps a copy, and when the table
grows the job fails with an out-of-memory error or a timeout.)",
    .fix = R"(Remove the hint or lower the broadcast threshold, or cut the broadcast side down first.)",
    .thresholds = kThresholds,
    .check = check};

}  // namespace sparkwatch::kinds::large_broadcast
