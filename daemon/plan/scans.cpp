#include <algorithm>
#include <cctype>

#include "plan/operators.hpp"

namespace sparkwatch {
namespace {

// File scans carry their attributes whole in the metadata. Other scans have them only in their text, cut short.
std::string_view attribute(const Node& node, std::string_view name) {
  if (const std::string_view value = node.metadata_value(name); !value.empty()) return value;
  const std::string_view text = node.text;
  const size_t label = text.find(" " + std::string(name) + ": ");
  if (label == std::string_view::npos) return {};
  const std::string_view rest = text.substr(label + name.size() + 3);
  const size_t cut = rest.find("..., ");
  const Expressions values = split_outside_brackets(cut == std::string_view::npos ? rest : rest.substr(0, cut + 3));
  return values.empty() ? std::string_view() : values.front();
}

bool is_table_name(std::string_view name) {
  constexpr size_t kLongest = 200;
  return !name.empty() && name.size() <= kLongest && name.find_first_of("/:@?&=*()[]{}# ") == std::string_view::npos;
}

// s3://bucket/orders/day=1 and s3://bucket/orders/day=2 give "orders".
std::string_view root_folder(const Expressions& paths, bool is_folder) {
  if (paths.empty()) return {};
  std::string_view path = paths.front();
  // A bucket or a host is no folder.
  if (const size_t scheme = path.find("://"); scheme != std::string_view::npos)
    path.remove_prefix(std::min(path.find('/', scheme + 3), path.size()));
  const auto drop_last = [&] {
    path = path.substr(0, path.rfind('/') == std::string_view::npos ? 0 : path.rfind('/'));
  };
  const auto last = [&] { return path.substr(path.rfind('/') + 1); };
  const auto is_below_root = [&] {
    const std::string_view name = last();
    return name.find_first_of("=*") != std::string_view::npos || name.starts_with("part-") ||
           std::ranges::none_of(name, [](unsigned char letter) { return std::isalpha(letter) != 0 || letter > 127; });
  };
  // Where the path is cut off above the table, its last folder is no table's name.
  if (path.ends_with("...") && !contains(path, "=")) return {};
  if (paths.size() > 1 && !is_below_root()) {
    drop_last();
  } else if (!is_folder && !is_below_root() && contains(last(), ".")) {
    return {};  // one file's name is not a table's, and nor need its folder's be
  }
  path = path.substr(0, path.find('=') == std::string_view::npos ? path.size() : path.find('=') + 1);
  while (!path.empty() && is_below_root()) drop_last();
  return last();
}

}  // namespace

// The node is named "Scan parquet spark_catalog.db.orders", or only "Scan parquet" if it reads a path.
Scan read_scan(const Node& node) {
  const std::string_view name = operator_name(node);
  Scan scan{.format = std::string(attribute(node, "Format")),
            .location = attribute(node, "Location"),
            .columns = attribute_list(node.text),
            .pushed_filters = list_after(attribute(node, "PushedFilters")),
            .partition_filters = list_after(attribute(node, "PartitionFilters")),
            .data_filters = list_after(attribute(node, "DataFilters"))};
  const std::string_view rest = std::string_view(node.name).substr(std::min(name.size(), node.name.size()));
  std::string_view table = rest.starts_with(' ') ? trimmed(rest) : "";
  if (name == "Scan JDBCRelation") table = bracketed(rest, 0);
  if (!is_table_name(table)) table = root_folder(list_after(scan.location), node.total(metric_names::kFilesRead) > 1);
  if (table.starts_with("spark_catalog.")) table.remove_prefix(table.find('.') + 1);
  if (is_table_name(table)) scan.table = table;
  return scan;
}

// struct<id:bigint,price:decimal(9,2)>
bool cannot_be_split(const Node& scan) {
  // A folder's name says nothing of its files, but plain text is split long before one task holds all of a file.
  const Scan read = read_scan(scan);
  return contains(read.location, ".gz") || read.format == "CSV" || read.format == "JSON" || read.format == "Text";
}

std::string_view read_column_type(const Node& scan, const std::string& column) {
  const std::string_view schema = scan.metadata_value("ReadSchema");
  const size_t field = std::min(schema.find("<" + column + ":"), schema.find("," + column + ":"));
  if (field == std::string_view::npos) return {};
  const std::string_view type = schema.substr(field + column.size() + 2);
  return type.substr(0, type.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
}

// Execute InsertIntoHadoopFsRelationCommand s3://bucket/orders, false, Parquet, ...
std::string read_written_table(const Node& node) {
  const std::string_view text = std::string_view(node.text).substr(std::min(node.name.size(), node.text.size()));
  const std::string_view path = trimmed(text.substr(0, text.find(", ")));
  const std::string_view table = contains(path, "/") ? root_folder({path}, true) : "";
  return std::string(is_table_name(table) ? table : "");
}

}  // namespace sparkwatch
