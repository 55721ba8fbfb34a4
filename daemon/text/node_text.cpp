#include "text/node_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/units.hpp"
#include "plan/dialect.hpp"
#include "plan/node_figures.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/operators.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {
namespace {

std::string listed(const Expressions& expressions) { return fmt::to_string(fmt::join(expressions, ", ")); }

// Nothing at all if there is no text.
std::string after(std::string_view lead, std::string_view text) {
  return text.empty() ? std::string() : std::string(lead).append(text);
}

std::string ordering(const Expressions& order) {
  Expressions terms = order;
  for (std::string_view& term : terms) term = without_default_order(term);
  return listed(terms);
}

std::string join_detail(const Join& join) {
  std::vector<std::string> pairs;
  for (size_t key = 0; key < std::min(join.left_keys.size(), join.right_keys.size()); ++key) {
    pairs.push_back(fmt::format("{} = {}", join.left_keys[key], join.right_keys[key]));
  }
  std::string text = std::string(join.type_name) + after(" on ", fmt::to_string(fmt::join(pairs, ", ")));
  if (join.build_side) text += join.build_side == Side::left ? ", build left" : ", build right";
  if (join.skew_split) text += ", skew split";
  return text + after(", where ", join.condition);
}

std::string shuffle_detail(const Shuffle& shuffle) {
  if (shuffle.partitioning == Partitioning::unknown) return {};
  if (shuffle.partitioning == Partitioning::single) return "single partition";
  const char* method = shuffle.partitioning == Partitioning::hash    ? "hash"
                       : shuffle.partitioning == Partitioning::range ? "range"
                                                                     : "round robin";
  std::string text = method + after(" by ", ordering(shuffle.keys));
  if (shuffle.partitions > 0) text += ", " + counted(shuffle.partitions, "partition");
  if (shuffle.origin == ShuffleOrigin::rebalance) return text + " (rebalance)";
  const bool asked_for =
      shuffle.origin == ShuffleOrigin::repartition_by_column || shuffle.origin == ShuffleOrigin::repartition_by_number;
  return asked_for ? text + " (repartition)" : text;
}

std::string aggregate_detail(const Aggregate& aggregate) {
  const std::string keys = after("by ", listed(aggregate.keys));
  return keys + after(keys.empty() ? "" : ": ", listed(aggregate.functions));
}

std::string window_detail(const Window& window) {
  return (window.partition_keys.empty() ? "unpartitioned" : "by " + listed(window.partition_keys)) +
         after(", ordered by ", ordering(window.order));
}

std::string shuffle_read_detail(const Node& node) {
  const auto partitions = node.total(Meaning::partitions);
  const std::string kind(read_arguments(node));
  return partitions ? kind + (kind.empty() ? "" : ", ") + counted(*partitions, "partition") : kind;
}

// Empty where Spark's own words serve best.
std::string detail_by_role(const Node& node) {
  switch (node.role) {
    case Role::join:
      return join_detail(read_join(node));
    case Role::shuffle:
      return shuffle_detail(read_shuffle(node));
    case Role::shuffle_read:
      return shuffle_read_detail(node);
    case Role::aggregate:
      return aggregate_detail(read_aggregate(node));
    case Role::window:
      return window_detail(read_window(node));
    case Role::sort:
      return after("by ", ordering(read_list(node)));
    case Role::project:
      return listed(read_list(node));
    case Role::generate:
      return std::string(read_first_argument(node));
    case Role::filter:
      return node.engine == 0 ? "" : std::string(read_first_argument(node));
    case Role::write:
      return table_format_of(node) == nullptr ? "" : read_written_table(node);
    default:
      return {};
  }
}

std::string readable(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \n") + 1);
  return printable(without_ids(text));
}

std::vector<std::string> scan_facts(const Node& node) {
  const Scan scan = read_scan(node);
  std::vector<std::string> facts;
  std::string columns;
  for (const std::string_view column : scan.columns) {
    const std::string name = without_ids(column);
    columns += (columns.empty() ? "" : ", ") + name + after(" ", read_column_type(node, name));
  }
  if (!columns.empty()) facts.push_back("columns: " + printable(columns));
  const auto add = [&](std::string_view label, const Expressions& expressions, bool even_if_none) {
    if (expressions.empty() && !even_if_none) return;
    facts.push_back(fmt::format("{}: {}", label, expressions.empty() ? "none" : readable(listed(expressions))));
  };
  // Where files are read, that nothing narrows the read is worth saying.
  add("pushed filters", scan.pushed_filters, !scan.location.empty());
  const auto partitions = node.total(Meaning::table_partitions_read);
  add("partition filters", scan.partition_filters, partitions.has_value());
  if (const auto files = node.total(Meaning::files_read)) {
    facts.push_back("read: " + counted(*files, "file") +
                    (partitions ? " in " + counted(*partitions, "partition") : "") +
                    (scan.table_format == nullptr ? "" : fmt::format(" ({})", scan.table_format->name)));
  }
  return facts;
}

}  // namespace

bool is_wrapper(const Node& node) {
  return (node.role == Role::codegen || node.role == Role::wrapper) && node.children.size() == 1;
}

NodeIndex unwrapped(const Plan& plan, NodeIndex index) {
  while (is_wrapper(plan[index])) index = plan[index].children.front();
  return index;
}

std::string node_name(const Node& node) { return printable(operator_name(node)); }

std::string node_detail(const Node& node) {
  // The arguments of these are Spark's internals.
  if (node.role == Role::broadcast || node.role == Role::reused || node.role == Role::subquery) return {};
  if (node.role == Role::scan && !is_range(node)) return printable(read_scan(node).table);
  const std::string detail = detail_by_role(node);
  return readable(detail.empty() ? read_own_words(node) : detail);
}

std::vector<std::string> node_facts(const Node& node) {
  std::vector<std::string> facts;
  if (node.role == Role::scan) facts = scan_facts(node);
  if (node.role == Role::window) {
    for (const auto& [call, frame] : read_window_functions(node))
      facts.push_back(readable("computes: " + std::string(call) + after(" over ", frame)));
  }
  if (const int64_t files = node.total(Meaning::files_written).value_or(0); files > 0)
    facts.push_back("wrote: " + counted(files, "file"));
  if (const int64_t bytes = node.total(Meaning::disk_spill).value_or(0); bytes > 0)
    facts.push_back("spilled to disk: " + format_bytes(bytes));
  return facts;
}

std::array<std::string, 4> node_figures(const Node& node) {
  const auto shown = [](std::optional<int64_t> figure, std::string (*format)(int64_t)) {
    return figure ? format(*figure) : std::string();
  };
  const auto spill = own_spill_bytes(node);
  return {shown(own_rows(node), format_count), shown(own_time_ms(node), format_duration),
          shown(own_bytes(node), format_bytes), shown(spill > 0 ? spill : std::nullopt, format_bytes)};
}

}  // namespace sparkwatch
