#include "plan/operator_kinds.hpp"

#include <algorithm>
#include <array>

#include "model/text.hpp"

namespace sparkwatch {

bool is_unknown(const Node& node) {
  return node.role == Role::other && !contains(node.name, "Group") && !contains(node.name, "State");
}

bool is_coalesce(const Node& node) {
  return node.role == Role::pass_through && node.name.ends_with("Coalesce") && !contains(node.name, "Shuffle");
}

bool is_stream_stream_join(const Node& node) { return node.role == Role::join && node.name.starts_with("Streaming"); }

bool is_cogroup(const Node& node) { return contains(node.name, "CoGroup"); }

bool is_reused_exchange(const Node& node) { return node.name == "ReusedExchange"; }

bool is_range(const Node& node) { return node.role == Role::scan && node.name.ends_with("Range"); }

bool is_scalar_python_udf(const Node& node) {
  return node.role == Role::python && contains(node.name, "EvalPython") && !contains(node.name, "UDTF");
}

bool sends_single_rows(const Node& python) { return python.name.starts_with("Batch"); }

bool converts_to_rows(const Node& node) {
  return node.role == Role::pass_through && contains(node.name, "ColumnarToRow");
}

bool converts_to_columns(const Node& node) { return node.role == Role::pass_through && contains(node.name, "RowTo"); }

bool runs_user_code(const Node& node) {
  constexpr auto kSigns = std::to_array<std::string_view>(
      {"UDF", "java_method(", "reflect(", "MapPartitions", "MapElements", "MapGroups", "TypedFilter"});
  return node.role == Role::python ||
         std::ranges::any_of(kSigns, [&](std::string_view sign) { return contains(node.text, sign); });
}

bool is_planner_term(std::string_view term) {
  // A table format writes `id IS NOT NULL`.
  const bool checks_null = term.starts_with("isnotnull(") || term.starts_with("IsNotNull(") ||
                           term.starts_with("*IsNotNull(") || term.starts_with("gpuisnotnull(") ||
                           term.ends_with(" IS NOT NULL");
  return checks_null || tests_runtime_filter(term) || term == "dynamicpruningexpression(true)";
}

bool tests_runtime_filter(std::string_view condition) { return contains(condition, "might_contain("); }

bool tests_python_udf(std::string_view condition) { return contains(condition, "pythonUDF"); }

bool is_random(std::string_view expression) { return contains(expression, "rand("); }

}  // namespace sparkwatch
