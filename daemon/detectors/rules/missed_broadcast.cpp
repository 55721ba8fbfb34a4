#include <array>

#include "detectors/inspection.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::missed_broadcast {
namespace {

using enum Threshold::Type;
constexpr Threshold kSmall{"small_side", size, 32 * kMiB, "Maximum uncompressed size of the small side."};
constexpr Threshold kLarge{"large_side", size, 64 * kMiB, "Minimum size of the large side."};
constexpr std::array kThresholds{&kSmall, &kLarge};

void check_side(Inspection& inspection, NodeIndex node, Side side) {
  const Plan& plan = inspection.plan();
  const NodeIndex small = shuffle_under(plan, node, side);
  const NodeIndex large = shuffle_under(plan, node, other(side));
  if (small == kNoNode || large == kNoNode) return;
  const int64_t small_bytes = plan[small].total(Meaning::data_size).value_or(0);
  const int64_t large_bytes = plan[large].total(Meaning::data_size).value_or(0);
  if (small_bytes == 0 || inspection.reaches(small_bytes - 1, kSmall) || !inspection.reaches(large_bytes, kLarge) ||
      large_bytes / 10 < small_bytes)
    return;
  const Join join = read_join(plan[node]);
  if (!join.shuffled() || !can_broadcast(join.type, side) || is_stream_stream_join(plan[node])) return;

  const std::string table_name = table_behind(plan, inspection.names(), small, join.keys(side));
  const std::string table = named(table_name, fmt::format("its {} side", name_of(side)));
  Candidate& finding = inspection.report(node);
  finding.name_table(table_name);
  finding.subjects.columns = inspection.names().in(join.keys(side));
  finding.summary = fmt::format("{} on {} shuffled {} to join it with only {} from {}", finding.node,
                                named(finding.subjects.columns, "its key"), format_bytes(large_bytes),
                                format_bytes(small_bytes), table);
  finding.caption = fmt::format("the {} side is only {}", name_of(side), format_bytes(small_bytes));
  // The large side would be neither written to a shuffle nor sorted.
  for (NodeIndex step = large; step != node; step = plan[step].parent) {
    const std::optional<int64_t> ms = own_time_ms(plan[step]);
    const std::optional<StageRef> ref = !ms             ? std::nullopt
                                        : step == large ? inspection.stage_writing(step)
                                                        : inspection.stage_of(step);
    if (ref) finding.remove_work(*ref, static_cast<double>(*ms));
  }
  finding.add("small_side_bytes", small_bytes);
  finding.add("large_side_bytes", large_bytes);
  finding.advice.emplace_back(fmt::format("broadcast {} with a BROADCAST hint, if it will stay small", table));
  const SparkSettings settings = inspection.settings();
  // Where AQE has a threshold of its own, that is the one that meets the side's true size.
  const SparkSetting& threshold = is_adaptive(plan, node) && settings.given(spark::kAdaptiveBroadcastThreshold)
                                      ? spark::kAdaptiveBroadcastThreshold
                                      : spark::kBroadcastThreshold;
  if (settings[threshold] < small_bytes)
    finding.advice.push_back(advise_setting("or", {settings.propose(threshold, round_size_down(4 * small_bytes))}));
}

void check(Inspection& inspection) {
  for (const NodeIndex node : inspection.final_nodes(Role::join)) {
    for (const Side side : {Side::left, Side::right}) check_side(inspection, node, side);
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "missed_broadcast",
    .name = "Missed broadcast",
    .title = "A join shuffled both sides, although one was small enough to broadcast",
    .checks =
        R"(One side of a shuffle join is at most `small_side`, and the join type allows broadcasting it. The other
side is at least `large_side`, and ten times as large.)",
    .hurts = R"(The large side is shuffled, and perhaps sorted, for nothing.)",
    .fix = R"(Add a BROADCAST hint, or raise the broadcast threshold.)",
    .before = R"(`parcels.join(depots, "depot_id")`)",
    .after = R"(`parcels.join(broadcast(depots), "depot_id")`)",
    .thresholds = kThresholds,
    .check = check};

}  // namespace sparkwatch::kinds::missed_broadcast
