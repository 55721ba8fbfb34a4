#include "detectors/advice/partition_advice.hpp"

#include <algorithm>
#include <map>

#include "detectors/advice/rewrites.hpp"
#include "plan/dialect.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

Advice advise_on_splits(Inspection& inspection, StageRef ref, int64_t wanted) {
  const Plan& plan = inspection.plan();
  const SparkSettings settings = inspection.settings();
  int64_t file_bytes = 0;
  const TableFormat* format = nullptr;
  for (const NodeIndex node : operators_of(plan, ref.stage)) {
    if (plan[node].role != Role::scan) continue;
    file_bytes += plan[node].total(Meaning::file_bytes_read).value_or(0);
    if (format == nullptr) format = table_format_of(plan[node]);
  }
  if (file_bytes == 0) return fmt::format("read the input in about {} partitions", wanted);
  if (wanted < ref.stage.partitions)
    return "compact the input into larger files" +
           (format == nullptr ? "" : fmt::format(" with {}", format->compaction));
  if (format != nullptr && !format->split_size.empty()) {
    return fmt::format("read the files in about {} tasks: set {} to {}", wanted, format->split_size,
                       round_size_down(file_bytes / wanted));
  }
  const int64_t split = round_size_down(std::min(file_bytes / wanted, settings[spark::kFileSplitSize] / 2));
  if (split == settings[spark::kFileSplitSize]) return fmt::format("`repartition({})` right after the scan", wanted);
  return advise_setting(fmt::format("read the files in about {} tasks:", wanted),
                        {settings.propose(spark::kFileSplitSize, split)});
}

// A table's write asks for partitions of its own size, which overrides Spark's advisory size.
Advice advise_on_write_size(Inspection& inspection, NodeIndex shuffle, int64_t bytes, std::string_view lead,
                            std::vector<Proposal> changes) {
  const NodeIndex write = write_above(inspection.plan(), shuffle);
  const TableFormat* format = write == kNoNode ? nullptr : table_format_of(inspection.plan()[write]);
  if (format != nullptr && format->write_partition_size != nullptr) {
    changes.push_back(inspection.settings().propose(*format->write_partition_size, bytes));
    return advise_setting(lead, changes, ", which also makes the files smaller");
  }
  const std::string lower =
      fmt::format("lower the size of partition that the table's write asks for to {} (now {})", format_bytes(bytes),
                  format_bytes(read_shuffle(inspection.plan()[shuffle]).advisory_bytes));
  if (changes.empty()) return fmt::format("{} {}", lead, lower);
  return advise_setting(lead, changes, ", and " + lower);
}

// A checkpoint pins the number of partitions of a stream's state.
Advice advise_on_state(const SparkSettings& settings, std::string_view lead, int64_t partitions, int64_t wanted) {
  Proposal proposal = settings.propose(spark::kShufflePartitions, wanted);
  proposal.present.reset();  // the checkpoint overrides it
  return advise_setting(
      fmt::format(
          "{}the checkpoint fixes this stream at {}: {}, or", lead, counted(partitions, "partition"),
          wanted > partitions ? "make its batches smaller with the source's rate limit" : "trigger it less often"),
      {proposal}, " with a new checkpoint, and read the source again to rebuild the state");
}

}  // namespace

int64_t uncompressed_input(Inspection& inspection, StageRef ref) {
  int64_t size = 0;
  for (const NodeIndex shuffle : shuffles_read_by(inspection.plan(), ref.stage)) {
    size = saturating_add(size, inspection.plan()[shuffle].total(Meaning::data_size).value_or(0));
  }
  return std::max(size, ref.attempt.volume.bytes_in());
}

Advice advise_on_partitions(Inspection& inspection, StageRef ref, int64_t wanted) {
  const Plan& plan = inspection.plan();
  const SparkSettings settings = inspection.settings();
  const int64_t cores = std::max(ref.attempt.cores, 1);
  wanted = std::max<int64_t>(wanted > cores ? (wanted + cores - 1) / cores * cores : wanted, 1);  // whole waves
  if (coalesce_in(plan, ref.stage) != kNoNode) {
    return fmt::format("`coalesce` holds this stage to {}: ask it for {}, or use `repartition` in its place",
                       counted(ref.stage.partitions, "task"), wanted);
  }
  const std::vector<NodeIndex> shuffles = shuffles_read_by(plan, ref.stage);
  if (shuffles.empty() && ref.attempt.volume.shuffle_read_bytes == 0) return advise_on_splits(inspection, ref, wanted);
  // Under `foreachBatch` the stream's own operators are not in the plan that the stage belongs to.
  if (shuffles.empty() && inspection.is_stream())
    return advise_on_state(settings, "if this step keeps state, ", ref.stage.partitions, wanted);
  if (shuffles.empty()) return fmt::format("pass {} as the number of partitions to the call that shuffles", wanted);

  const Shuffle shuffle = read_shuffle(plan[shuffles.front()]);
  if (shuffle.partitioning == Partitioning::single) {
    const NodeIndex consumer = consumer_of(plan, shuffles.front());
    return "all rows go through one partition, which no setting changes: " +
           single_partition_rewrite(plan[consumer == kNoNode ? shuffles.front() : consumer]);
  }
  if (shuffle.origin == ShuffleOrigin::repartition_by_number) {
    return fmt::format("ask for {} partitions in the `repartition` call or hint (now {}), which overrides the settings",
                       wanted, shuffle.partitions);
  }
  if (inspection.is_stream() && is_stateful(plan)) return advise_on_state(settings, "", shuffle.partitions, wanted);
  if (inspection.is_stream() && !inspection.run().spark_at_least(4, 1)) {
    return fmt::format("`repartition` into {} by {} before this step, since the checkpoint restores the old setting",
                       counted(wanted, "partition"), named(inspection.names().in(shuffle.keys), "its keys"));
  }
  const bool adaptive = is_adaptive(plan, shuffles.front());
  const bool coalesces = adaptive && settings.is_on(spark::kCoalesce);
  std::vector<Proposal> changes;
  // AQE only ever merges partitions: it cannot exceed the initial number, and packs them up to the advisory size.
  const SparkSetting& count =
      coalesces && settings.given(spark::kInitialPartitions) ? spark::kInitialPartitions : spark::kShufflePartitions;
  const bool wants_more = wanted > ref.stage.partitions;
  // The plan has the true number, where the setting may be `auto` or a vendor's default.
  if (wanted > shuffle.partitions || (!wants_more && wanted != shuffle.partitions))
    changes.push_back(settings.propose(count, wanted));
  const int64_t advisory = round_size_down(ref.attempt.volume.shuffle_read_bytes / wanted);
  const std::string lead =
      fmt::format("use about {} in place of {}:", counted(wanted, "partition"), format_count(ref.stage.partitions));
  if (coalesces && wants_more && advisory < shuffle.advisory_bytes)
    return advise_on_write_size(inspection, shuffles.front(), advisory, lead, changes);
  if (coalesces && wants_more && shuffle.advisory_bytes == 0 && advisory < settings[spark::kAdvisorySize])
    changes.push_back(settings.propose(spark::kAdvisorySize, advisory));
  if (changes.empty()) return fmt::format("`repartition({})` before this step", wanted);
  return advise_setting(lead, changes);
}

void ask_for_more_partitions(Inspection& inspection, StageRef ref, int64_t wanted, Candidate& finding) {
  finding.wanted_partitions = wanted;
  finding.advice.insert(finding.advice.begin(), advise_on_partitions(inspection, ref, wanted));
}

void agree_on_partitions(std::vector<Candidate>& findings) {
  std::map<int32_t, std::vector<Candidate*>> by_stage;
  for (Candidate& finding : findings) {
    if (finding.wanted_partitions > 0) by_stage[finding.stage_ids.front()].push_back(&finding);
  }
  for (const auto& [stage, asking] : by_stage) {
    const Advice most = std::ranges::max(asking, {}, &Candidate::wanted_partitions)->advice.front();
    for (Candidate* finding : asking) finding->advice.front() = most;
  }
}

}  // namespace sparkwatch
