#include "plan/node_figures.hpp"

#include <algorithm>
#include <initializer_list>

#include "model/statistics.hpp"

namespace sparkwatch {
namespace {

std::optional<int64_t> first_total(const Node& node, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const std::optional<int64_t> total = node.total(name)) return total;
  }
  return std::nullopt;
}

}  // namespace

std::span<const NodeIndex> inputs_of(const Plan& plan, NodeIndex node) {
  const std::vector<NodeIndex>& children = plan[node].children;
  if (plan[node].role == Role::reused) return children;
  const auto first_subquery = std::ranges::find_if(children, [&](NodeIndex child) {
    return plan[child].role == Role::subquery || plan[child].name == "ReusedSubquery";
  });
  return {children.begin(), first_subquery};
}

std::optional<int64_t> own_rows(const Node& node) {
  if (node.role == Role::shuffle) return first_total(node, {metric_names::kShuffleRowsWritten, metric_names::kRows});
  return first_total(node, {metric_names::kRows, "output rows"});
}

std::optional<int64_t> own_time_ms(const Node& node) {
  std::optional<int64_t> sum;
  for (const std::string_view name :
       {"scan time", "sort time", "time in aggregation build", "aggregate time", "time to build hash map",
        "shuffle write time", "fetch wait time", "time to collect", "time to build", "time to broadcast",
        "time to run Python workers", "task commit time", "job commit time", "exclusive time", "op time"}) {
    const Metric* metric = node.metric(name);
    if (metric == nullptr || !metric->figures) continue;
    sum = saturating_add(sum.value_or(0), metric->figures->total / (metric->unit == Unit::ns ? 1'000'000 : 1));
  }
  return sum;
}

std::optional<int64_t> own_bytes(const Node& node) {
  return first_total(node, {metric_names::kFileBytesRead, "written output", metric_names::kShuffleBytesWritten,
                            metric_names::kDataSize});
}

std::optional<int64_t> own_spill_bytes(const Node& node) {
  return first_total(node, {metric_names::kSpill, "num bytes spilled to disk due to memory pressure"});
}

}  // namespace sparkwatch
