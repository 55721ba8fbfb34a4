#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "plan/dialect.hpp"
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

std::string_view before_any(std::string_view text, std::initializer_list<std::string_view> ends) {
  for (const std::string_view end : ends) text = text.substr(0, text.find(end));
  return text;
}

std::string_view after_label(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + label.size());
}

std::string reportable_table(std::string_view table) {
  if (table.starts_with("spark_catalog.")) table.remove_prefix(table.find('.') + 1);
  return std::string(is_table_name(table) ? table : "");
}

// BatchScan db.t[id#1] db.t (branch=null) [filters=day = 1, id IS NOT NULL, groupedBy=] RuntimeFilters: []
// BatchScan db.t[id#1] IcebergScan(table=db.t, snapshotId=7, filters=day = 1, runtimeFilters=, groupedBy=) ...
Scan read_described_scan(const Node& node, const TableFormat& format) {
  const std::string_view description = before_any(after_label(node.text, "] "), {" RuntimeFilters: "});
  std::string_view filters = before_any(after_label(description, "filters="), {", runtimeFilters=", ", groupedBy="});
  if (filters.ends_with(']') && description.ends_with(filters)) filters.remove_suffix(1);
  const std::string_view table = after_label(description, "(table=");
  return {.table = reportable_table(before_any(table.empty() ? description : table, {",", " "})),
          .format = std::string(format.name),
          .table_format = &format,
          .location = description,
          .columns = attribute_list(node.text),
          .pushed_filters = split_outside_brackets(filters),
          .partition_filters = list_after(after_label(node.text, " RuntimeFilters: ")),
          .takes_filters = true};
}

// struct<id:bigint,price:decimal(9,2)>. In a scan's text it can be cut short.
std::string_view read_schema(const Node& scan) {
  const std::string_view schema = scan.metadata_value("ReadSchema");
  return schema.empty() ? before_any(after_label(scan.text, " ReadSchema: "), {", "}) : schema;
}

}  // namespace

// The node is named "Scan parquet spark_catalog.db.orders", or only "Scan parquet" if it reads a path.
Scan read_scan(const Node& node) {
  const TableFormat* table_format = table_format_of(node);
  if (table_format != nullptr && table_format->describes_scans) return read_described_scan(node, *table_format);
  const std::string_view name = operator_name(node);
  const std::string_view pushed = attribute(node, "PushedFilters");
  Scan scan{.format = std::string(attribute(node, "Format")),
            .table_format = table_format,
            .location = attribute(node, "Location"),
            .columns = attribute_list(node.text),
            .pushed_filters = list_after(pushed),
            .partition_filters = list_after(attribute(node, "PartitionFilters")),
            .data_filters = list_after(attribute(node, "DataFilters"))};
  scan.takes_filters = !pushed.empty() && (contains(name, "JDBC") || contains(scan.format, "arquet") ||
                                           scan.format == "ORC" || scan.format == "orc");
  if (const Engine* engine = engine_of(node); engine != nullptr && !engine->scan_filters_label.empty())
    scan.pushed_filters = list_after(attribute(node, engine->scan_filters_label));
  const std::string_view rest = std::string_view(node.name).substr(std::min(name.size(), node.name.size()));
  std::string_view table = rest.starts_with(' ') ? trimmed(rest) : "";
  if (name == "Scan JDBCRelation") table = bracketed(rest, 0);
  if (!is_table_name(table)) table = root_folder(list_after(scan.location), node.total(Meaning::files_read) > 1);
  scan.table = reportable_table(table);
  return scan;
}

bool cannot_be_split(const Node& scan) {
  // A folder's name says nothing of its files, but plain text is split long before one task holds all of a file.
  const Scan read = read_scan(scan);
  if (read.table_format != nullptr) return false;
  return contains(read.location, ".gz") || read.format == "CSV" || read.format == "JSON" || read.format == "Text";
}

bool has_whole_schema(const Node& scan) {
  const std::string_view schema = read_schema(scan);
  return !schema.empty() && !contains(schema, "...");
}

std::string_view read_column_type(const Node& scan, const std::string& column) {
  const std::string_view schema = read_schema(scan);
  const size_t field = std::min(schema.find("<" + column + ":"), schema.find("," + column + ":"));
  if (field == std::string_view::npos) return {};
  const std::string_view type = schema.substr(field + column.size() + 2);
  int depth = 0;
  for (size_t end = 0; end < type.size(); ++end) {
    if (depth == 0 && (type[end] == ',' || type[end] == '>')) return type.substr(0, end);
    depth += type[end] == '<' || type[end] == '(' ? 1 : type[end] == '>' || type[end] == ')' ? -1 : 0;
  }
  return depth > 0 ? leading_word(type) : std::string_view();  // it was cut short
}

// Execute InsertIntoHadoopFsRelationCommand s3://bucket/orders, false, Parquet, ...
// AppendData ..., IcebergWrite(table=db.orders, format=PARQUET)
std::string read_written_table(const Node& node) {
  if (const std::string_view named = after_label(node.text, "Write(table="); !named.empty())
    return reportable_table(before_any(named, {",", ")"}));
  const std::string_view text = std::string_view(node.text).substr(std::min(node.name.size(), node.text.size()));
  const std::string_view path = trimmed(text.substr(0, text.find(", ")));
  return reportable_table(contains(path, "/") ? root_folder({path}, true) : "");
}

}  // namespace sparkwatch
