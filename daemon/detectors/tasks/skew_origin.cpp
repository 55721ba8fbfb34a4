#include "detectors/tasks/skew_origin.hpp"

#include <algorithm>

#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

// Of `nodes`, the one from which the hot task took the largest share of its data.
template <typename Share>
NodeIndex heaviest(std::vector<NodeIndex> nodes, const Plan& plan, const SlowGroup& group, Share share) {
  if (group.branch != kNoNode)
    std::erase_if(nodes, [&](NodeIndex node) { return !is_below(plan, node, group.branch); });
  return nodes.empty() ? kNoNode : *std::ranges::max_element(nodes, {}, share);
}

// The scan or shuffle that gave the stage below `shuffle` its tasks.
NodeIndex source_of_tasks(const Plan& plan, NodeIndex shuffle) {
  for (NodeIndex index = shuffle + 1; index < plan[shuffle].subtree_end; ++index) {
    const Role role = plan[index].role;
    if (role == Role::scan || role == Role::cache_scan || role == Role::shuffle) return index;
    if (role == Role::broadcast || role == Role::subquery) index = plan[index].subtree_end - 1;
  }
  return kNoNode;
}

void blame_scan(SkewOrigin& origin, const Plan& plan, NodeIndex scan) {
  origin.cause = "input_files";
  origin.node = scan;
  if (scan != kNoNode) origin.table = read_scan(plan[scan]).table;
}

void blame_consumer(SkewOrigin& origin, Inspection& inspection) {
  const Plan& plan = inspection.plan();
  const Shuffle shuffle = read_shuffle(plan[origin.shuffle]);
  const NodeIndex consumer = consumer_of(plan, origin.shuffle);
  const Role role = consumer == kNoNode ? Role::other : plan[consumer].role;
  const bool planned = shuffle.origin == ShuffleOrigin::planner || shuffle.origin == ShuffleOrigin::unknown;
  origin.keys = shuffle.keys;
  origin.node = consumer;
  if (role == Role::join && read_join(plan[consumer]).shuffled()) {
    origin.cause = "join_key";
    origin.side = is_below(plan, origin.shuffle, plan[consumer].children.front()) ? Side::left : Side::right;
  } else if (role == Role::window) {
    origin.cause = "window_key";
  } else if (planned && shuffle.partitioning == Partitioning::hash && consumer != kNoNode &&
             (role == Role::aggregate || role == Role::python || role == Role::other)) {
    origin.cause = is_cogroup(plan[consumer]) ? "join_key" : "aggregation_key";
  } else {
    origin.cause = "repartition_key";
    origin.node = origin.shuffle;
  }
  origin.table = table_behind(plan, inspection.names(), origin.shuffle, origin.keys);
}

std::string_view cause_without_plan(const Query& job, const Stage& stage) {
  std::string call = stage.lineage.shuffle_operation;
  // PySpark shuffles everything with partitionBy, and names the user's own call on the stage before.
  for (const auto& parent : job.stages) {
    if (call == "partitionBy" && stage.parent_ids == std::vector{parent->id})
      call = parent->call_site.substr(0, parent->call_site.find(' '));
  }
  if (stage.parent_ids.size() > 1 || contains(call, "oin") || contains(call, "cogroup")) return "join_key";
  const bool only_moves_rows = call.empty() || contains(call, "artition") || contains(call, "sort") ||
                               contains(call, "coalesce") || contains(call, "map");
  return only_moves_rows ? "repartition_key" : "aggregation_key";
}

}  // namespace

SkewOrigin find_skew_origin(Inspection& inspection, const SlowGroup& group) {
  const Plan& plan = inspection.plan();
  const Stage& stage = group.ref.stage;
  const Task& hot = group.worst().task;
  SkewOrigin origin{.hot_bytes = hot.volume.shuffle_read_bytes, .median_bytes = group.typical.bytes};

  if (hot.volume.input_rows >= hot.volume.shuffle_read_rows && hot.volume.input_bytes + hot.volume.input_rows > 0) {
    std::vector<NodeIndex> scans = operators_of(plan, stage);
    std::erase_if(scans,
                  [&](NodeIndex node) { return plan[node].role != Role::scan && plan[node].role != Role::cache_scan; });
    const auto rows = [&](NodeIndex scan) { return value_in(plan[scan], Meaning::rows, stage, hot); };
    blame_scan(origin, plan, heaviest(scans, plan, group, rows));
    return origin;
  }

  origin.shuffle = heaviest(shuffles_read_by(plan, stage), plan, group, [&](NodeIndex shuffle) {
    const TaskVolume read = read_from(plan, shuffle, stage, hot);
    return ratio(read.shuffle_read_bytes, hot.volume.shuffle_read_bytes) +
           ratio(read.shuffle_read_rows, hot.volume.shuffle_read_rows);
  });
  if (origin.shuffle == kNoNode) {
    origin.cause = cause_without_plan(inspection.query(), stage);
    return origin;
  }
  if (const int64_t hot_bytes = read_from(plan, origin.shuffle, stage, hot).shuffle_read_bytes; hot_bytes > 0) {
    std::vector<int64_t> sizes;
    for (const Task& task : group.ref.attempt.tasks) {
      if (task.metric_row != Task::kNotCounted && task.index != hot.index)
        sizes.push_back(read_from(plan, origin.shuffle, stage, task).shuffle_read_bytes);
    }
    origin.hot_bytes = hot_bytes;
    origin.median_bytes = median(std::move(sizes));
  }
  // A local read gives each task one earlier task's output, whatever the keys.
  while (reading_of(plan, origin.shuffle).local) {
    origin.inherited = true;
    const NodeIndex source = source_of_tasks(plan, origin.shuffle);
    if (source == kNoNode || plan[source].role != Role::shuffle) {
      blame_scan(origin, plan, source);
      return origin;
    }
    origin.shuffle = source;
  }
  blame_consumer(origin, inspection);
  return origin;
}

}  // namespace sparkwatch
