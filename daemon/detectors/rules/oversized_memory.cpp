#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "detectors/inspection.hpp"
#include "detectors/run_inspection.hpp"

namespace sparkwatch::kinds::oversized_memory {
namespace {

using enum Threshold::Type;
constexpr Threshold kPeakShare{"peak_share", share, 0.3, "Maximum share of its heap that any executor used."};
constexpr Threshold kHeap{"heap", size, 4 * kGiB, "Minimum size of the heap."};
constexpr Threshold kSamples{"samples", count, 20, "Minimum number of heap samples in the log."};
constexpr std::array kThresholds{&kPeakShare, &kHeap, &kSamples};

class Check : public RunCheck {
 public:
  void watch_query(Inspection& inspection) override {
    for (const auto& [stage, attempt] : inspection.stages()) {
      was_short_ |=
          attempt.volume.memory_spill_bytes + attempt.volume.disk_spill_bytes > 0 ||
          std::ranges::any_of(attempt.failures, [](const FailureGroup& group) { return may_be_memory(group.failure); });
    }
    was_short_ |= inspection.query().status == Status::failed;
  }

  void conclude(RunInspection& inspection) override {
    const Run& run = inspection.run();
    const SparkSettings settings = inspection.settings();
    const MemoryPeak& peak = run.account.memory_peak;
    const int64_t heap = run.account.executor_heap_bytes;
    // A run that has not ended well may not have reached its largest stage.
    if (was_short_ || run.status != Status::completed || !inspection.reaches(heap, kHeap) ||
        !inspection.reaches(peak.samples, kSamples) || ratio(peak.heap_bytes, heap) > inspection.limit(kPeakShare) ||
        std::ranges::any_of(run.lost_executors, [](const ExecutorLoss& loss) { return may_be_memory(loss.failure); }) ||
        std::ranges::any_of(run.executors,
                            [&](const Executor& each) { return each.first_task_at > 0 && each.heap_bytes != heap; })) {
      return;
    }
    // Spark gives sorts and caches 60% of the heap, so twice the peak holds them even if they were all of it.
    const int64_t enough = (2 * peak.heap_bytes + kGiB - 1) / kGiB * kGiB;
    if (enough >= heap) return;

    Candidate& finding = inspection.report("");
    finding.summary =
        fmt::format("Executors used at most {} of their {} heap", format_bytes(peak.heap_bytes), format_bytes(heap));
    finding.notes.emplace_back(run.properties.contains(spark::kMetricsPolling.key)
                                   ? fmt::format("that is the highest of {}, and a short peak can fall between two",
                                                 counted(peak.samples, "sample"))
                                   : "the heap is sampled only every 10 s, so a short peak can be missed; "
                                     "`spark.executor.metrics.pollingInterval=1s` with "
                                     "`spark.eventLog.logStageExecutorMetrics=true` gives a better figure");
    finding.add("peak_heap_bytes", peak.heap_bytes);
    finding.add("heap_bytes", heap);
    finding.add("samples", peak.samples);
    std::vector<Proposal> changes{settings.propose(settings.task_heap(), enough)};
    // Unless it is set, the room beside the heap shrinks with it, and Python and native code live there.
    if (!settings.is_local() && !settings.given(spark::kExecutorOverhead)) {
      changes.push_back(settings.propose(spark::kExecutorOverhead, std::max(heap / 10 / kMiB * kMiB, 384 * kMiB)));
    }
    finding.advice.push_back(
        advise_setting("if this run's input is typical,", changes, ", which leaves twice the peak"));
  }

 private:
  static bool may_be_memory(const Failure& failure) {
    return failure.kind == FailureKind::out_of_memory || failure.kind == FailureKind::executor_lost;
  }

  bool was_short_ = false;
};

}  // namespace

extern const Detector kDetector{
    .kind = "oversized_memory",
    .name = "Oversized memory",
    .title = "Executors used far less memory than they asked for",
    .checks =
        R"(The executors' heap is at least `heap`, and its highest sampled use is at most `peak_share` of that. The
log must have at least `samples` samples. The run must have completed with no spill, failed query or dead
executor.)",
    .details = R"(The fix saves memory but no time, so the finding is always `info`.)",
    .hurts = R"(Memory that is asked for is paid for, and it limits how many executors fit on a node.)",
    .fix = R"(Check that the run had typical input, and then ask for twice the peak.)",
    .before = R"(`spark.executor.memory=8g`, with a peak of 238 MiB.)",
    .after = R"(`spark.executor.memory=1g`)",
    .thresholds = kThresholds,
    .new_run_check = new_check<Check>,
    .depends_on = always<DependsOn::resources>};

}  // namespace sparkwatch::kinds::oversized_memory
