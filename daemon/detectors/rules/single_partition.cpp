#include <algorithm>
#include <array>

#include "detectors/advice/rewrites.hpp"
#include "detectors/inspection.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::single_partition {
namespace {

using enum Threshold::Type;
constexpr Threshold kRows{"rows", count, 1'000'000, "Minimum rows in the one task."};
constexpr Threshold kTime{"time", duration, 2 * kSecondMs, "Minimum duration of its stage."};
constexpr std::array kThresholds{&kRows, &kTime};

// The operator that asks for one partition, if the plan does.
NodeIndex find_funnel(const Plan& plan, const Stage& stage) {
  for (const NodeIndex shuffle : shuffles_read_by(plan, stage)) {
    if (read_shuffle(plan[shuffle]).partitions != 1) continue;
    const NodeIndex consumer = consumer_of(plan, shuffle);
    const bool needs_it =
        consumer != kNoNode && (plan[consumer].role == Role::window || plan[consumer].role == Role::aggregate);
    return needs_it ? consumer : shuffle;
  }
  return coalesce_in(plan, stage);
}

void check(Inspection& inspection) {
  for (const StageRef& ref : inspection.stages()) {
    if (ref.stage.partitions != 1) continue;
    const int64_t time = wall_ms(ref.attempt);
    if (!inspection.reaches(time, kTime)) continue;
    const int64_t rows = rows_read_by(inspection.plan(), ref.stage, ref.attempt);
    const NodeIndex node = inspection.reaches(rows, kRows) ? find_funnel(inspection.plan(), ref.stage) : kNoNode;
    if (node == kNoNode) continue;
    const Node& funnel = inspection.plan()[node];
    const int64_t cores = std::max(ref.attempt.cores, 1);
    Candidate& finding = inspection.report(ref, node);
    finding.fix_stage(ref).tasks = std::max<int64_t>(cores / ref.attempt.task_cpus, 1);
    finding.summary = fmt::format("{}{} put all {} through 1 task, which took {} with {} available", finding.node,
                                  funnel.role == Role::window ? " without PARTITION BY" : "", counted(rows, "row"),
                                  format_duration(time), counted(cores, "core"));
    finding.caption = fmt::format("{} in one task", counted(rows, "row"));
    finding.add("rows", rows);
    finding.add("bytes", ref.attempt.volume.bytes_in());
    finding.add("task_ms", time);
    finding.add("cores", cores);
    finding.advice.emplace_back(single_partition_rewrite(funnel));
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "single_partition",
    .name = "Single partition",
    .title = "All the data went through one task",
    .checks =
        R"(A stage's only task handles at least `rows` rows and takes at least `time`, because the plan asks for one
partition: a window without PARTITION BY, a global aggregate, `repartition(1)` or `coalesce(1)`.)",
    .hurts = R"(One core does the work while the rest wait, and the data must fit in one executor's memory and disk.)",
    .fix =
        R"(Split the work into ranges or groups, and combine their results. Just adding a PARTITION BY changes what
a window computes.)",
    .before = R"(`row_number() OVER (ORDER BY grams DESC)`, to pick the heaviest parcel.)",
    .after = R"(`max_by(barcode, grams)`)",
    .thresholds = kThresholds,
    .check = check,
    .depends_on = always<DependsOn::timing>};

}  // namespace sparkwatch::kinds::single_partition
