#include "reconstructor/query_shape.hpp"

#include <fmt/format.h>

#include "model/hash.hpp"
#include "plan/operators.hpp"
#include "reconstructor/plan_builder.hpp"

namespace sparkwatch {
namespace {

// "sum at /builds/pr-12/job.py:44": the folder changes with the checkout or the container.
std::string without_folder(std::string_view call_site) {
  const size_t first = call_site.find('/');
  if (first == std::string_view::npos) return std::string(call_site);
  return std::string(call_site.substr(0, call_site.rfind(' ', first) + 1))
      .append(call_site.substr(call_site.rfind('/') + 1));
}

// A set, so that join order, reuse and the operators that a join strategy brings with it make no difference.
Traits plan_traits(const Plan& plan, const ColumnNames& names) {
  Traits traits;
  const auto add = [&](std::string_view trait, const Expressions& expressions) {
    traits.emplace(trait);
    for (const std::string& column : names.in(expressions)) traits.insert(fmt::format("{} {}", trait, column));
  };
  for (NodeIndex index = 0; index < plan.size(); ++index) {
    const Node& node = plan[index];
    if (node.role == Role::subquery) {
      index = node.subtree_end - 1;  // runtime filters come and go with the tables' sizes
    } else if (node.role == Role::scan) {
      const Scan scan = read_scan(node);
      add(fmt::format("{} {}", operator_name(node), without_run_marks(scan.table)), scan.columns);
    } else if (node.role == Role::join) {
      const Join join = read_join(node);
      add(join.type_name, join.left_keys);
      add(join.type_name, join.right_keys);
    } else if (node.role == Role::aggregate) {
      const Aggregate aggregate = read_aggregate(node);
      add("group", aggregate.keys);
      add("aggregate", aggregate.functions);
    } else if (node.role == Role::window) {
      add("window", read_window(node).partition_keys);
    } else if (node.role == Role::filter) {
      add("filter", {read_arguments(node)});
    } else if (node.role == Role::generate || node.role == Role::expand || node.role == Role::union_all ||
               node.role == Role::python || node.role == Role::write || node.role == Role::other) {
      add(operator_name(node), {});
    }
  }
  return traits;
}

}  // namespace

std::string without_run_marks(std::string_view name) {
  std::string kept;
  while (!name.empty()) {
    const std::string_view word = name.substr(0, name.find_first_of("_-.: "));
    name.remove_prefix(std::min(word.size() + 1, name.size()));
    // A number or a part of an id, but not b2b or ec2.
    if (word.find_first_not_of(word.size() < 4 ? "0123456789" : "0123456789abcdef") == std::string_view::npos &&
        word.find_first_of("0123456789") != std::string_view::npos) {
      continue;
    }
    // orders20270102, but not fact1 and fact2.
    const std::string_view stem = word.substr(0, word.find_last_not_of("0123456789") + 1);
    kept.append(word.size() - stem.size() >= 4 ? stem : word).push_back(' ');
  }
  return kept;
}

Traits traits_of(const Query& query, const Plan& initial_plan, const ColumnNames& names) {
  Traits traits = plan_traits(initial_plan, names);
  if (traits.empty()) {
    for (const auto& stage : query.stages) traits.insert(without_run_marks(without_folder(stage->call_site)));
  }
  return traits;
}

std::string query_shape(const Traits& traits) {
  uint64_t hash = 0;
  for (const std::string& trait : traits) hash = stable_hash(trait, hash);
  return fmt::format("{:08x}", hash >> 32U);
}

std::string query_shape(const Query& query) {
  const Plan plan = build_initial_plan(query);
  return query_shape(traits_of(query, plan, ColumnNames(plan)));
}

}  // namespace sparkwatch
