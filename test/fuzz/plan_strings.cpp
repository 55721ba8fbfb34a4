// Every reader of operator strings, on a chain of operators. Each line of the input is one, with tabs between its name,
// its text, and the keys and values of its metadata.
#include "harness.hpp"
#include "plan/column_names.hpp"
#include "plan/dialect.hpp"
#include "plan/operators.hpp"

namespace sparkwatch::fuzz {
namespace {

std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

Plan read_plan(std::string_view input) {
  Plan plan;
  while (!input.empty()) {
    std::string_view line = take_until('\n', input);
    Node& node = plan.nodes.emplace_back();
    node.name = take_until('\t', line);
    node.text = take_until('\t', line);
    while (!line.empty()) {
      const std::string_view key = take_until('\t', line);
      node.metadata.emplace_back(key, take_until('\t', line));
    }
  }
  look_up_names(plan);
  return plan;
}

std::vector<Expressions> expressions_in(const Node& node) {
  const Join join = read_join(node);
  const Scan scan = read_scan(node);
  const Aggregate aggregate = read_aggregate(node);
  const Window window = read_window(node);
  return {{operator_name(node), join.type_name, scan.location, read_first_argument(node)},
          join.left_keys,
          join.right_keys,
          conjuncts(join.condition),
          read_shuffle(node).keys,
          scan.columns,
          scan.pushed_filters,
          scan.partition_filters,
          scan.data_filters,
          aggregate.keys,
          aggregate.functions,
          window.partition_keys,
          window.order,
          read_udf_arguments(node),
          read_list(node),
          conjuncts(read_arguments(node))};
}

void check_expressions(const Expressions& expressions, const Node& node, const ColumnNames& names,
                       std::string_view input) {
  for (const std::string_view expression : expressions) {
    require(without_ids(expression).size() <= expression.size(), "taking ids out adds nothing");
    if (const std::optional<Cast> cast = find_cast(expression)) {
      require(contains(expression, cast->operand), "a cast's operand lies within it");
    }
    for (const NodeIndex scan : names.scans_behind(expression)) require(scan >= kNoNode, "a scan is a node or none");
  }
  for (const std::string& name : names.in(expressions)) {
    require(!name.empty() && contains(input, name), "a column's name stands in the plan");
    require(!read_column_type(node, name).starts_with(','), "a column's type ends before the next column");
  }
}

void check(std::string_view input) {
  const Plan plan = read_plan(input);
  const ColumnNames names(plan);
  for (const Node& node : plan.nodes) {
    for (const Expressions& expressions : expressions_in(node)) check_expressions(expressions, node, names, input);
    const std::string tables = read_scan(node).table + read_written_table(node);
    require(tables.find_first_of("/:@?&=") == std::string::npos, "a table's name is no path or address");
    require(!read_shuffle_read(node).skewed || contains(node.text, "skewed"), "a skewed read says so");
  }
}

}  // namespace
}  // namespace sparkwatch::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sparkwatch::fuzz::check(sparkwatch::fuzz::as_text(data, size));
  return 0;
}
