#include <array>

#include "detectors/advice/partition_advice.hpp"
#include "detectors/tasks/peers.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::oversized_partitions {
namespace {

constexpr Threshold kBytes{"size", Threshold::Type::size, 256 * kMiB,
                           "Minimum compressed shuffle data that the median task reads."};
constexpr std::array kThresholds{&kBytes};

void check(Inspection& inspection) {
  for (const StageRef& ref : inspection.stages()) {
    const TaskVolume& volume = ref.attempt.volume;
    // A spill is its own finding, with the same advice.
    if (!inspection.reaches(volume.shuffle_read_bytes, kBytes) || volume.disk_spill_bytes > 0) continue;
    const Typical typical = typical_of(successes_of(ref.attempt));
    if (!inspection.reaches(typical.bytes, kBytes) || volume.shuffle_read_bytes < volume.input_bytes) continue;
    const std::vector<NodeIndex> shuffles = shuffles_read_by(inspection.plan(), ref.stage);
    if (!shuffles.empty() && read_shuffle(inspection.plan()[shuffles.front()]).partitioning == Partitioning::single)
      continue;

    Candidate& finding = inspection.report(ref, shuffles.empty() ? kNoNode : shuffles.front());
    finding.summary = fmt::format("The {} of stage {} read a median of {} each, where about {} is a good size",
                                  counted(ref.stage.partitions, "task"), ref.stage.id, format_bytes(typical.bytes),
                                  format_bytes(kGoodPartitionBytes));
    finding.caption = fmt::format("{} a partition", format_bytes(typical.bytes));
    finding.add("median_bytes", typical.bytes);
    finding.add("tasks", ref.stage.partitions);
    ask_for_more_partitions(inspection, ref, uncompressed_input(inspection, ref) / kGoodPartitionBytes + 1, finding);
  }
}

constexpr auto kEffectOf = std::to_array<CauseRule>({
    {"", "fanout", "", CauseRule::Relation::at_or_above},
});

}  // namespace

extern const Detector kDetector{
    .kind = "oversized_partitions",
    .name = "Oversized partitions",
    .title = "Shuffle partitions are far larger than usual",
    .checks =
        R"(A stage's median task reads at least `size` of compressed shuffle data, and the stage has not yet spilled
to disk.)",
    .hurts =
        R"(A little more data will make such tasks spill, each retry is costly, and so few tasks leave cores idle.)",
    .fix = R"(Use more partitions. The finding says how many, and which setting decides it.)",
    .before = R"(`spark.sql.shuffle.partitions=2`, at 551 MiB each.)",
    .after = R"(`spark.sql.shuffle.partitions=14`)",
    .thresholds = kThresholds,
    .check = check,
    .effect_of = kEffectOf};

}  // namespace sparkwatch::kinds::oversized_partitions
