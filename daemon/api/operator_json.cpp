#include "api/operator_json.hpp"

#include <optional>
#include <string>
#include <vector>

#include "plan/dialect.hpp"
#include "plan/operators.hpp"

namespace sparkwatch {
namespace {

std::vector<std::string> each_without_ids(const Expressions& expressions) {
  std::vector<std::string> plain;
  for (const std::string_view expression : expressions) plain.push_back(without_ids(expression));
  return plain;
}

std::optional<std::string_view> if_known(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void add_table(JsonWriter& json, const std::string& table, const TableFormat* format) {
  json.member("table", if_known(table)).member("table_format", if_known(format == nullptr ? "" : format->name));
}

void add_scan_arguments(JsonWriter& json, const Node& node) {
  const Scan scan = read_scan(node);
  add_table(json, scan.table, scan.table_format);
  json.key("columns").begin_array();
  for (const std::string& name : each_without_ids(scan.columns))
    json.begin_object().member("name", name).member("type", if_known(read_column_type(node, name))).end_object();
  json.end_array()
      .member("pushed_filters", each_without_ids(scan.pushed_filters))
      .member("partition_filters", each_without_ids(scan.partition_filters))
      .member("files", node.total(Meaning::files_read));
}

void add_join_arguments(JsonWriter& json, const Join& join) {
  json.member("join_type", join.type_name)
      .member("left_keys", each_without_ids(join.left_keys))
      .member("right_keys", each_without_ids(join.right_keys))
      .member("filters", each_without_ids(conjuncts(join.condition)));
}

void add_window_arguments(JsonWriter& json, const Node& node) {
  const Window window = read_window(node);
  json.member("keys", each_without_ids(window.partition_keys)).member("order", each_without_ids(window.order));
  json.key("window_functions").begin_array();
  for (const auto& [call, frame] : read_window_functions(node))
    json.begin_object().member("call", without_ids(call)).member("frame", if_known(frame)).end_object();
  json.end_array();
}

}  // namespace

void add_operator_arguments(JsonWriter& json, const Node& node) {
  switch (node.role) {
    case Role::scan:
      return add_scan_arguments(json, node);
    case Role::join:
      return add_join_arguments(json, read_join(node));
    case Role::window:
      return add_window_arguments(json, node);
    case Role::write:
      add_table(json, read_written_table(node), table_format_of(node));
      json.member("files", node.total(Meaning::files_written));
      return;
    case Role::filter:
      json.member("filters", each_without_ids(conjuncts(read_first_argument(node))));
      return;
    case Role::sort:
      json.member("order", each_without_ids(read_list(node)));
      return;
    case Role::aggregate: {
      const Aggregate aggregate = read_aggregate(node);
      json.member("keys", each_without_ids(aggregate.keys)).member("functions", each_without_ids(aggregate.functions));
      return;
    }
    case Role::shuffle: {
      const Shuffle shuffle = read_shuffle(node);
      json.member("keys", each_without_ids(shuffle.keys))
          .member("partitions", shuffle.partitions > 0 ? std::optional(shuffle.partitions) : std::nullopt);
      return;
    }
    default:
      return;
  }
}

}  // namespace sparkwatch
