#include "compare/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "model/units.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch::compare {
namespace {

std::vector<std::string> sorted(std::vector<std::string> names) {
  std::ranges::sort(names);
  return names;
}

PlanFact join_fact(const Node& node, const Join& join, const ColumnNames& names) {
  Expressions keys = join.left_keys;
  keys.insert(keys.end(), join.right_keys.begin(), join.right_keys.end());
  if (keys.empty()) keys = {join.condition};
  return {.topic = PlanTopic::join,
          .columns = sorted(names.in(keys)),
          .form = fmt::format("{}{}{}", operator_name(node),
                              join.type == JoinType::inner ? "" : " " + std::string(join.type_name),
                              join.skew_split ? " with skew split" : "")};
}

// The planner's own partition count is a setting, and is reported as one.
std::string shuffle_form(const Shuffle& shuffle) {
  constexpr std::array kMethods{"Exchange", "hash", "range", "round robin", "single partition"};
  std::string method = kMethods.at(static_cast<size_t>(shuffle.partitioning));
  if (shuffle.origin == ShuffleOrigin::rebalance) return method + " (rebalance)";
  if (shuffle.origin == ShuffleOrigin::repartition_by_column) return method + " (repartition)";
  if (shuffle.origin != ShuffleOrigin::repartition_by_number || shuffle.partitions == 1) return method;
  return fmt::format("{} (repartition into {})", method, format_count(shuffle.partitions));
}

// The planner adds these by itself.
bool is_null_check(std::string_view term) {
  if (term.starts_with('*')) term.remove_prefix(1);
  return term.starts_with("isnotnull(") || term.starts_with("IsNotNull(") || term.ends_with(" IS NOT NULL");
}

// Pushed filters have no attribute ids: "Or(EqualTo(day,5),IsNull(day))", or "day = 5" from a V2 source.
std::set<std::string_view> operands_of(const Expressions& pushed_filters) {
  std::set<std::string_view> operands;
  for (const std::string_view filter : pushed_filters) {
    if (is_null_check(filter)) continue;
    for (size_t start = 0, end = 0; start < filter.size(); start = end + 1) {
      end = std::min(filter.find_first_of("(),. ", start), filter.size());
      const bool is_call = end < filter.size() && filter[end] == '(';
      if (!is_call && (start == 0 || filter[start - 1] == '(')) operands.insert(filter.substr(start, end - start));
    }
  }
  return operands;
}

class Outliner {
 public:
  Outliner(const Plan& plan, const ColumnNames& names) : plan_(plan), names_(names) {}

  PlanOutline take() {
    // Backwards, so that a scan is known before the filters above it.
    for (NodeIndex index = plan_.size() - 1; index >= 0; --index) {
      if (!plan_[index].is_copy) add_node(index);
    }
    return std::move(outline_);
  }

 private:
  struct Source {
    PlanFact table;
    std::set<std::string> pushed;
  };

  void add_node(NodeIndex index) {
    const Node& node = plan_[index];
    const std::string name(operator_name(node));
    switch (node.role) {
      case Role::scan:
        return add_scan(index);
      case Role::filter:
        return add_filter(index);
      case Role::join:
        return count(join_fact(node, read_join(node), names_));
      case Role::shuffle: {
        const Shuffle shuffle = read_shuffle(node);
        return count(
            {.topic = PlanTopic::shuffle, .columns = sorted(names_.in(shuffle.keys)), .form = shuffle_form(shuffle)});
      }
      case Role::aggregate:
        return note(
            {.topic = PlanTopic::aggregate, .columns = sorted(names_.in(read_aggregate(node).keys)), .form = name});
      case Role::window:
        return count(
            {.topic = PlanTopic::window, .columns = sorted(names_.in(read_window(node).partition_keys)), .form = name});
      case Role::pass_through:
        if (is_coalesce(node)) count({.form = name});
        return;
      case Role::cache_scan:
      case Role::generate:
      case Role::expand:
      case Role::union_all:
      case Role::limit:
      case Role::python:
      case Role::write:
      case Role::other:
        return count({.form = name});
      default:
        return;
    }
  }

  void add_scan(NodeIndex index) {
    const Scan scan = read_scan(plan_[index]);
    Source& source = sources_[index];
    source.table = {.table = without_run_marks(scan.table), .table_name = scan.table};
    PlanFact whole = source.table;
    whole.topic = PlanTopic::scan;
    whole.form = operator_name(plan_[index]);
    count(std::move(whole));
    const std::set<std::string_view> operands = operands_of(scan.pushed_filters);
    for (const std::string_view attribute : scan.columns) {
      for (const std::string& column : names_.in({attribute})) {
        note_column(PlanTopic::columns, source, column, "");
        if (!operands.contains(column)) continue;
        source.pushed.insert(column);
        note_column(PlanTopic::filter, source, column, "pushed to the scan");
      }
    }
    for (const std::string_view term : scan.partition_filters) {
      if (is_null_check(term)) continue;
      const char* form = contains(term, "dynamicpruning") ? "prunes partitions at run time" : "prunes partitions";
      for (const std::string& column : names_.in({term})) note_column(PlanTopic::filter, source, column, form);
    }
  }

  void add_filter(NodeIndex index) {
    const Node& node = plan_[index];
    const NodeIndex input = node.children.empty() ? kNoNode : row_source(plan_, node.children.front());
    const Role after = input == kNoNode ? Role::other : plan_[input].role;
    const char* place = after == Role::scan        ? "not pushed to the scan"
                        : after == Role::join      ? "after a join"
                        : after == Role::aggregate ? "after an aggregate"
                                                   : "after other operators";
    for (const std::string_view term : conjuncts(read_first_argument(node))) {
      if (is_null_check(term)) continue;
      const std::vector<NodeIndex> scans = names_.scans_behind(term);
      const Source& source = sources_[scans.size() == 1 ? scans.front() : kNoNode];
      for (const std::string& column : names_.in({term})) {
        // Spark checks again what it has pushed.
        if (after == Role::scan && source.pushed.contains(column)) continue;
        note_column(PlanTopic::filter, source, column, term.starts_with("might_contain(") ? "Bloom filter" : place);
      }
    }
  }

  void note_column(PlanTopic topic, const Source& source, const std::string& column, const char* form) {
    note({topic, source.table.table, {column}, form, source.table.table_name});
  }

  void count(PlanFact fact) { ++outline_[std::move(fact)]; }
  // For facts whose number says nothing.
  void note(PlanFact fact) { outline_.try_emplace(std::move(fact), 1); }

  const Plan& plan_;
  const ColumnNames& names_;
  std::map<NodeIndex, Source> sources_;
  PlanOutline outline_;
};

// Expression ids hold from one plan of an execution to the next.
std::string join_identity(const Join& join) {
  std::string identity(join.type_name);
  for (const Side side : {Side::left, Side::right}) {
    for (const std::string_view key : join.keys(side)) identity.append(",").append(key);
  }
  return identity;
}

}  // namespace

PlanOutline outline_of(const Plan& initial_plan, const ColumnNames& names) {
  return Outliner(initial_plan, names).take();
}

PlanOutline with_final_joins(PlanOutline planned, const Plan& initial_plan, const ColumnNames& names,
                             const Plan& final_plan) {
  // In the plan's order. Copies stay in, since which subtrees are reused is among what changes.
  std::multimap<std::string, const Node*> final_joins;
  for (const Node& node : final_plan.nodes) {
    if (node.role == Role::join) final_joins.emplace(join_identity(read_join(node)), &node);
  }
  for (const Node& node : initial_plan.nodes) {
    if (node.role != Role::join || node.is_copy) continue;
    const Join join = read_join(node);
    const auto [first, last] = final_joins.equal_range(join_identity(join));
    if (first == last) continue;
    const auto was = planned.find(join_fact(node, join, names));
    PlanFact now = join_fact(*first->second, read_join(*first->second), names);
    now.columns = was->first.columns;
    if (--was->second == 0) planned.erase(was);
    ++planned[std::move(now)];
    final_joins.erase(first);
  }
  return planned;
}

}  // namespace sparkwatch::compare
