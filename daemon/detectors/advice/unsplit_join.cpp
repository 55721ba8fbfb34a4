// Follows the conditions of Spark's OptimizeSkewedJoin rule.
#include "detectors/advice/unsplit_join.hpp"

#include <algorithm>

#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

bool can_split(JoinType type, Side side) {
  if (type == JoinType::inner || type == JoinType::cross) return true;
  if (type == JoinType::full_outer || type == JoinType::other) return false;
  return side == (type == JoinType::right_outer ? Side::right : Side::left);
}

// Splitting destroys the join's partitioning, so AQE will not if an operator above relies on it.
NodeIndex dependant_of(const Plan& plan, NodeIndex join) {
  for (NodeIndex above = plan[join].parent; above != kNoNode; above = plan[above].parent) {
    const Node& node = plan[above];
    if (node.role == Role::shuffle || node.role == Role::broadcast || node.role == Role::adaptive_plan) break;
    // A partial aggregate needs no partitioning, and has a shuffle right above it.
    const NodeIndex consumer = node.role == Role::aggregate ? consumer_of(plan, above) : kNoNode;
    const bool is_final =
        node.role == Role::aggregate && !read_aggregate(node).partial &&
        (!read_aggregate(node).functions.empty() || consumer == kNoNode || plan[consumer].role != Role::shuffle);
    if (is_final || node.role == Role::window || (node.role == Role::join && read_join(node).shuffled())) return above;
  }
  return kNoNode;
}

int64_t mappers_of(Inspection& inspection, const Node& shuffle) {
  const Metric* written = shuffle.metric(Meaning::shuffle_bytes_written);
  const Stage* writer = written == nullptr ? nullptr : inspection.first_stage_with(*written);
  return writer == nullptr ? 0 : writer->partitions;
}

// What no setting can change.
std::string hard_obstacle(Inspection& inspection, const SkewOrigin& origin, Side side) {
  const Plan& plan = inspection.plan();
  const Join join = read_join(plan[origin.node]);
  if (inspection.is_stream() && !is_adaptive(plan, origin.node)) return "it does not apply to this stream";
  if (!inspection.run().spark_at_least(3, 0)) return "it splits skewed joins only from Spark 3.0";
  if (!can_split(join.type, side))
    return fmt::format("it cannot split the {} side of a {} join", name_of(side), join.type_name);
  for (const Side each : {Side::left, Side::right}) {
    const NodeIndex shuffle = shuffle_under(plan, origin.node, each);
    if (shuffle == kNoNode)
      return fmt::format("the join's {} side does not come straight from a shuffle", name_of(each));
    const ShuffleOrigin made_by = read_shuffle(plan[shuffle]).origin;
    if (made_by != ShuffleOrigin::planner && made_by != ShuffleOrigin::unknown) {
      return fmt::format("the {} side is repartitioned by the job itself, which AQE respects", name_of(each));
    }
  }
  if (mappers_of(inspection, plan[origin.shuffle]) == 1)
    return "one task wrote all of it, and AQE splits only between tasks' outputs";
  return "";
}

}  // namespace

UnsplitJoin explain_unsplit_join(Inspection& inspection, const SlowGroup& group, const SkewOrigin& origin, Side side) {
  if (std::string obstacle = hard_obstacle(inspection, origin, side); !obstacle.empty())
    return {.reasons = {std::move(obstacle)}};
  const Plan& plan = inspection.plan();
  const SparkSettings settings = inspection.settings();
  const int64_t hot = origin.hot_bytes;
  const int64_t partitions = read_shuffle(plan[origin.shuffle]).partitions;
  UnsplitJoin unsplit;
  const auto because = [&](std::string reason, const SparkSetting& setting, int64_t value) {
    unsplit.reasons.push_back(std::move(reason));
    unsplit.changes.push_back(settings.propose(setting, value));
  };

  if (!is_adaptive(plan, origin.node)) {
    if (settings.given(spark::kAdaptive) == 1) return {.reasons = {"it is on, but did not apply to this query"}};
    because("it is off", spark::kAdaptive, 1);
  }
  if (!settings.is_on(spark::kSkewJoin)) because("its skew handling is off", spark::kSkewJoin, 1);
  const bool was_split = read_join(plan[origin.node]).skew_split;
  if (hot <= settings[spark::kSkewThreshold]) {
    because(
        fmt::format("{} is under its threshold of {}", format_bytes(hot), settings.size_text(spark::kSkewThreshold)),
        spark::kSkewThreshold, round_size_down(hot / 2, kKiB));
  }
  // AQE's median is that of the partitions before they were coalesced.
  const int64_t merged = std::max<int64_t>(partitions / std::max(group.ref.stage.partitions, 1), 1);
  const double factor = ratio(hot, origin.median_bytes / merged);
  if (factor <= static_cast<double>(settings[spark::kSkewFactor])) {
    std::string reason = fmt::format("in bytes it is only {} the median partition", format_ratio(factor));
    if (factor <= 2.5) return {.reasons = {std::move(reason)}};
    because(std::move(reason), spark::kSkewFactor, static_cast<int64_t>(factor / 1.25));
  }
  if (partitions > settings[spark::kCompressedStatusAbove] && settings[spark::kAccurateBlockFactor] <= 0) {
    const bool has_factor = inspection.run().spark_at_least(3, 3);
    because(fmt::format("with {} it may see only average block sizes", counted(partitions, "partition")),
            has_factor ? spark::kAccurateBlockFactor : spark::kCompressedStatusAbove, has_factor ? 5 : partitions);
  }
  const NodeIndex dependant = dependant_of(plan, origin.node);
  if (dependant != kNoNode && !settings.is_on(spark::kForceSkewJoin)) {
    std::string reason =
        fmt::format("the {} above relies on the join's partitioning, so a split would need another shuffle",
                    operator_name(plan[dependant]));
    if (!inspection.run().spark_at_least(3, 3)) return {.reasons = {std::move(reason)}};
    because(std::move(reason), spark::kForceSkewJoin, 1);
  }
  // The pieces are of the advisory size, which must leave them near the other tasks' size.
  const int64_t piece = round_size_down(std::max(origin.median_bytes, hot / 64), kKiB);
  if (settings[spark::kAdvisorySize] > std::max(2 * piece, hot / 16)) {
    unsplit.changes.push_back(settings.propose(spark::kAdvisorySize, std::max(piece, round_size_down(hot / 16, kKiB))));
    if (was_split || unsplit.reasons.empty()) {
      unsplit.reasons.push_back(
          fmt::format("it makes no piece smaller than {}", settings.size_text(spark::kAdvisorySize)));
    }
  }
  if (unsplit.reasons.empty()) {
    unsplit.reasons.emplace_back(
        was_split ? "it split the join, but this piece is one earlier task's output, which it cannot divide"
                  : "the log does not show why; one earlier task may have written nearly all of it");
  }
  return unsplit;
}

}  // namespace sparkwatch
