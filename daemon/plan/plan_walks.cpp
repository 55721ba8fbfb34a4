#include "plan/plan_walks.hpp"

#include <algorithm>
#include <unordered_set>

#include "model/statistics.hpp"
#include "plan/node_figures.hpp"
#include "plan/operator_kinds.hpp"

namespace sparkwatch {
namespace {

// An engine's wrapper around the writer of a shuffle. Unlike a query stage, it runs in the stage that writes.
bool is_map_stage(const Node& node) {
  return node.role == Role::wrapper && !node.metrics.empty() && node.children.size() == 1;
}

// Databricks broadcasts from executor to executor, through a shuffle into one partition.
bool stands_in_for_broadcast(const Plan& plan, NodeIndex shuffle) {
  NodeIndex above = plan[shuffle].parent;
  while (above != kNoNode && is_scaffolding(plan[above])) above = plan[above].parent;
  if (above == kNoNode || plan[above].role != Role::join || !contains(plan[above].name, "Broadcast")) return false;
  const bool is_left = is_below(plan, shuffle, plan[above].children.front());
  return read_join(plan[above]).build_side == (is_left ? Side::left : Side::right);
}

bool writes_in(const Node& shuffle, const Stage& stage) {
  return column_of(shuffle, Meaning::shuffle_bytes_written, stage) != nullptr ||
         column_of(shuffle, Meaning::data_size, stage) != nullptr;
}

NodeIndex first_input(const Plan& plan, NodeIndex node) {
  const std::span<const NodeIndex> inputs = inputs_of(plan, node);
  return inputs.empty() ? kNoNode : inputs.front();
}

std::optional<int64_t> counted_rows(const Node& node, const Stage* stage) {
  if (stage != nullptr && node.role != Role::shuffle) {
    if (const MetricColumn* rows = column_of(node, Meaning::rows, *stage)) return rows->total();
  }
  if (const std::optional<int64_t> rows = own_rows(node)) return rows;
  // A count of zero is not logged.
  return node.metric(Meaning::rows) != nullptr && !node.stage_ids.empty() ? std::optional(0) : std::nullopt;
}

}  // namespace

bool is_scaffolding(const Node& node) {
  return node.role == Role::wrapper || node.role == Role::codegen || node.role == Role::reused ||
         node.role == Role::adaptive_plan || node.role == Role::shuffle_read || node.role == Role::pass_through;
}

bool ran_in(const Node& node, const Stage& stage) { return std::ranges::binary_search(node.stage_ids, stage.id); }

bool is_below(const Plan& plan, NodeIndex node, NodeIndex ancestor) {
  return ancestor != kNoNode && node >= ancestor && node < plan[ancestor].subtree_end;
}

int64_t anchor_of(const Plan& plan, NodeIndex node) {
  for (NodeIndex index = node; index < plan[node].subtree_end; ++index) {
    if (!plan[index].metrics.empty()) return plan[index].metrics.front().accumulator;
  }
  return -node;
}

NodeIndex node_of(const Finding& finding, const Plan& plan) {
  NodeIndex namesake = kNoNode;
  for (const int32_t stage_id : finding.stage_ids) {
    for (const NodeIndex node : plan.nodes_in(stage_id)) {
      if (plan[node].is_copy || operator_name(plan[node]) != finding.node) continue;
      if (anchor_of(plan, node) == finding.node_anchor) return node;
      if (namesake == kNoNode) namesake = node;
    }
  }
  return namesake;
}

std::vector<NodeIndex> operators_of(const Plan& plan, const Stage& stage) {
  std::vector<NodeIndex> operators;
  for (const NodeIndex index : plan.nodes_in(stage.id)) {
    const Node& node = plan[index];
    if (!node.is_copy && !is_scaffolding(node) && node.role != Role::shuffle) operators.push_back(index);
  }
  return operators;
}

// A reused shuffle lists all its readers, so it is the operator above that says which copy a stage read.
std::vector<NodeIndex> shuffles_read_by(const Plan& plan, const Stage& stage) {
  std::vector<NodeIndex> shuffles;
  for (const NodeIndex reader : plan.nodes_in(stage.id)) {
    if (plan[reader].is_copy || is_map_stage(plan[reader])) continue;
    for (NodeIndex child : plan[reader].children) {
      if (is_map_stage(plan[child])) child = plan[child].children.front();
      if (plan[child].role == Role::shuffle && !writes_in(plan[child], stage) && !stands_in_for_broadcast(plan, child))
        shuffles.push_back(child);
    }
  }
  std::ranges::sort(shuffles);
  return shuffles;
}

NodeIndex shuffle_written_by(const Plan& plan, const Stage& stage) {
  for (const NodeIndex node : plan.nodes_in(stage.id)) {
    if (plan[node].role == Role::shuffle && writes_in(plan[node], stage)) return node;
  }
  return kNoNode;
}

NodeIndex coalesce_in(const Plan& plan, const Stage& stage) {
  const std::span<const NodeIndex> nodes = plan.nodes_in(stage.id);
  const auto found = std::ranges::find_if(nodes, [&](NodeIndex node) { return is_coalesce(plan[node]); });
  return found == nodes.end() ? kNoNode : *found;
}

std::vector<NodeIndex> union_inputs_by_task(const Plan& plan, const Stage& stage) {
  std::vector<NodeIndex> by_row(static_cast<size_t>(stage.metrics.rows()), kNoNode);
  std::vector<NodeIndex> enclosing;  // the inputs that `node` is in, innermost last
  NodeIndex node = 0;
  for (const NodeIndex outermost : operators_of(plan, stage)) {
    if (plan[outermost].role != Role::union_all || outermost < node) continue;
    for (node = outermost + 1; node < plan[outermost].subtree_end; ++node) {
      while (!enclosing.empty() && !is_below(plan, node, enclosing.back())) enclosing.pop_back();
      const Node& parent = plan[plan[node].parent];
      if (parent.role == Role::union_all && !parent.is_copy && ran_in(parent, stage)) enclosing.push_back(node);
      for (const Meaning metric : {Meaning::rows, Meaning::shuffle_rows_read}) {
        const MetricColumn* column = column_of(plan[node], metric, stage);
        if (column == nullptr) continue;
        column->each_stored([&](size_t row, int64_t value) {
          if (value > 0) by_row[row] = std::max(by_row[row], enclosing.back());
        });
      }
    }
  }
  return by_row;
}

std::vector<const Stage*> stages_ahead_of(const Plan& plan, std::vector<const Stage*> stages) {
  const bool has_hidden_changes = std::ranges::any_of(plan.nodes, [](const Node& node) {
    return node.role == Role::adaptive_plan && node.parent != kNoNode && contains(node.text, "isFinalPlan=false");
  });
  if (!has_hidden_changes) return {};
  std::unordered_set<int64_t> declared;
  for (const Node& node : plan.nodes) {
    for (const Metric& metric : node.metrics) declared.insert(metric.accumulator);
  }
  std::erase_if(stages, [&](const Stage* stage) {
    return std::ranges::all_of(stage->metrics.columns(),
                               [&](const MetricColumn& column) { return declared.contains(column.accumulator()); });
  });
  return stages;
}

ShuffleRead reading_of(const Plan& plan, NodeIndex shuffle) {
  for (NodeIndex above = plan[shuffle].parent; above != kNoNode && is_scaffolding(plan[above]);
       above = plan[above].parent) {
    if (plan[above].role == Role::shuffle_read) return read_shuffle_read(plan[above]);
  }
  return {};
}

bool keeps_rows(const Node& node) {
  return is_scaffolding(node) || node.role == Role::project || node.role == Role::sort || node.role == Role::window ||
         is_scalar_python_udf(node);
}

NodeIndex row_source(const Plan& plan, NodeIndex node) {
  while (node != kNoNode && keeps_rows(plan[node])) node = first_input(plan, node);
  return node;
}

NodeIndex consumer_of(const Plan& plan, NodeIndex node) {
  const auto is_passed = [](const Node& above) {
    return (keeps_rows(above) && above.role != Role::window) || above.role == Role::filter || above.role == Role::limit;
  };
  for (node = plan[node].parent; node != kNoNode && is_passed(plan[node]);) node = plan[node].parent;
  return node;
}

NodeIndex shuffle_under(const Plan& plan, NodeIndex join, Side side) {
  const std::span<const NodeIndex> inputs = inputs_of(plan, join);
  NodeIndex node = inputs.size() == 2 ? inputs[side == Side::left ? 0 : 1] : kNoNode;
  while (node != kNoNode && (is_scaffolding(plan[node]) || plan[node].role == Role::sort))
    node = first_input(plan, node);
  return node != kNoNode && plan[node].role == Role::shuffle ? node : kNoNode;
}

std::optional<int64_t> rows_from(const Plan& plan, NodeIndex node, const Stage* stage) {
  int64_t sum = 0;
  for (std::vector<NodeIndex> pending{node}; !pending.empty();) {
    const NodeIndex index = row_source(plan, pending.back());
    pending.pop_back();
    if (index == kNoNode) return std::nullopt;
    const Node& source = plan[index];
    const std::span<const NodeIndex> inputs = inputs_of(plan, index);
    if (const std::optional<int64_t> rows = counted_rows(source, stage)) {
      sum = saturating_add(sum, *rows);
    } else if (!inputs.empty() &&
               (source.role == Role::union_all || source.role == Role::shuffle || source.role == Role::broadcast)) {
      pending.insert(pending.end(), inputs.begin(), inputs.end());
    } else {
      return std::nullopt;
    }
  }
  return sum;
}

int64_t rows_read_by(const Plan& plan, const Stage& stage, const StageAttempt& attempt) {
  int64_t in_batches = 0;
  for (const NodeIndex shuffle : shuffles_read_by(plan, stage)) {
    if (shuffles_batches(plan[shuffle])) in_batches = saturating_add(in_batches, rows_from(plan, shuffle).value_or(0));
  }
  return std::max(attempt.volume.rows_in(), in_batches);
}

TaskVolume read_from(const Plan& plan, NodeIndex shuffle, const Stage& stage, const Task& task) {
  // Some engines read a shuffle with an operator of its own.
  NodeIndex reader = shuffle;
  while (plan[reader].metric(Meaning::shuffle_bytes_read) == nullptr && plan[reader].parent != kNoNode &&
         is_scaffolding(plan[plan[reader].parent]))
    reader = plan[reader].parent;
  const bool is_own_operator = reader != shuffle && plan[reader].metric(Meaning::shuffle_bytes_read) != nullptr;
  const Node& node = plan[is_own_operator ? reader : shuffle];
  return {
      .shuffle_read_bytes = value_in(node, Meaning::shuffle_bytes_read, stage, task),
      .shuffle_read_rows = value_in(node, is_own_operator ? Meaning::rows : Meaning::shuffle_rows_read, stage, task)};
}

NodeIndex write_above(const Plan& plan, NodeIndex node) {
  while (node != kNoNode && plan[node].role != Role::write) node = plan[node].parent;
  return node;
}

const MetricColumn* column_of(const Node& node, Meaning meaning, const Stage& stage) {
  const Metric* found = node.metric(meaning);
  const MetricColumn* column = found == nullptr ? nullptr : stage.metrics.find(found->accumulator);
  return column != nullptr && column->total() >= 0 ? column : nullptr;
}

int64_t value_in(const Node& node, Meaning meaning, const Stage& stage, const Task& task) {
  int64_t sum = 0;
  for (const Metric& metric : node.metrics) {
    if (metric.meaning != meaning || task.metric_row == Task::kNotCounted) continue;
    if (const MetricColumn* column = stage.metrics.find(metric.accumulator))
      sum = saturating_add(sum, std::max<int64_t>(column->at(task.metric_row), 0));
  }
  return sum;
}

std::string table_behind(const Plan& plan, const ColumnNames& names, NodeIndex node, const Expressions& keys) {
  for (const std::string_view key : keys) {
    for (const NodeIndex scan : names.scans_behind(key)) {
      if (scan != kNoNode) return read_scan(plan[scan]).table;
    }
  }
  std::optional<std::string> table;
  for (NodeIndex index = node; index < plan[node].subtree_end; ++index) {
    if (plan[index].role == Role::subquery)
      index = plan[index].subtree_end - 1;
    else if (plan[index].role == Role::scan) {
      std::string name = read_scan(plan[index]).table;
      if (table && *table != name) return "";
      table = std::move(name);
    }
  }
  return table.value_or("");
}

bool is_adaptive(const Plan& plan, NodeIndex node) {
  while (node != kNoNode && plan[node].role != Role::adaptive_plan) node = plan[node].parent;
  return node != kNoNode;
}

bool is_stateful(const Plan& plan) {
  return std::ranges::any_of(plan.nodes, [](const Node& node) {
    const std::string_view name = operator_name(node);
    return contains(name, "State") || name.starts_with("Streaming");
  });
}

bool can_broadcast(JoinType type, Side side) {
  if (type == JoinType::inner || type == JoinType::cross) return true;
  if (type == JoinType::full_outer) return false;
  return side == (type == JoinType::right_outer ? Side::left : Side::right);
}

}  // namespace sparkwatch
