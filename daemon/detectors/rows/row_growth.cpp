#include "detectors/rows/row_growth.hpp"

#include "model/statistics.hpp"
#include "plan/node_figures.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {

double RowGrowth::factor() const { return ratio(rows_out, larger_input()); }

std::optional<RowGrowth> row_growth(const Plan& plan, NodeIndex node, const Stage& stage) {
  const bool is_join = plan[node].role == Role::join;
  if (!is_join && plan[node].role != Role::generate) return std::nullopt;
  const MetricColumn* output = column_of(plan[node], Meaning::rows, stage);
  const std::span<const NodeIndex> inputs = inputs_of(plan, node);
  if (output == nullptr || inputs.size() != (is_join ? 2 : 1)) return std::nullopt;
  // A stream-stream join also matches the rows in its state, which the batch's input does not count.
  if (is_stream_stream_join(plan[node])) return std::nullopt;
  const Join join = is_join ? read_join(plan[node]) : Join{};
  if (join.type == JoinType::left_semi || join.type == JoinType::left_anti || join.type == JoinType::other)
    return std::nullopt;

  RowGrowth growth{.rows_out = output->total()};
  for (size_t side = 0; side < inputs.size(); ++side) {
    const std::optional<int64_t> rows = rows_from(plan, inputs[side], &stage);
    if (!rows) return std::nullopt;
    const bool counted_when_written = plan[row_source(plan, inputs[side])].role == Role::shuffle;
    const int64_t readings = join.strategy == JoinStrategy::cartesian && !counted_when_written
                                 ? stage.lineage.cartesian_partitions.at(1 - side)
                                 : 1;
    growth.rows_in.at(side) = *rows / readings;
  }
  // No join gives more than every pair and every unmatched row. If it seems to, some of its input went unrecorded.
  const double pairs = static_cast<double>(growth.rows_in[0] + 1) * static_cast<double>(growth.rows_in[1] + 1);
  if (growth.larger_input() == 0 || (is_join && static_cast<double>(growth.rows_out) > 2 * pairs)) return std::nullopt;
  return growth;
}

}  // namespace sparkwatch
