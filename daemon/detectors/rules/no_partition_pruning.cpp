#include <algorithm>
#include <array>

#include "detectors/rows/selective_filters.hpp"

namespace sparkwatch::kinds::no_partition_pruning {
namespace {

using enum Threshold::Type;
constexpr Threshold kPartitions{"partitions", count, 10, "The scan reads this many of the table's partitions."};
constexpr Threshold kRows{"rows", count, 1'000'000, "It gives this many rows."};
constexpr Threshold kDropped{"dropped", share, 0.9, "The filter above it drops this share of them."};
constexpr std::array kThresholds{&kPartitions, &kRows, &kDropped};

// A scan gives its partition columns without reading them from the files.
std::vector<std::string> partition_columns(Inspection& inspection, const Node& node, const Scan& scan) {
  const std::string_view schema = node.metadata_value("ReadSchema");
  std::vector<std::string> columns =
      schema.empty() || contains(schema, "...") ? std::vector<std::string>() : inspection.names().in(scan.columns);
  std::erase_if(columns, [&](const std::string& name) { return !read_column_type(node, name).empty(); });
  return columns;
}

void check(Inspection& inspection) {
  for (const SelectiveFilter& filter : find_selective_filters(inspection, kRows, kDropped)) {
    const Node& node = inspection.plan()[filter.source];
    const int64_t partitions = node.total("number of partitions read").value_or(0);
    if (node.role != Role::scan || !inspection.reaches(partitions, kPartitions)) continue;
    const Scan scan = read_scan(node);
    if (!std::ranges::all_of(scan.partition_filters, is_planner_term)) continue;
    const std::vector<std::string> columns = partition_columns(inspection, node, scan);
    const std::vector<std::string> tested = inspection.names().in(filter.terms);
    const bool tries_to_prune = std::ranges::find_first_of(tested, columns) != tested.end();

    Candidate& finding = inspection.report(filter.source);
    // Unless the filter speaks of the partition column, the rows that it wants may well be in every partition.
    if (tries_to_prune) skip_dropped_rows(inspection, filter, finding);
    finding.summary = fmt::format("{} read all {} of {} ({}), and the filter on {} then kept {} of {}", finding.node,
                                  counted(partitions, "partition"), named(scan.table, "its table"),
                                  format_bytes(own_bytes(node).value_or(0)), named(tested, "it"),
                                  format_count(filter.rows_out), counted(filter.rows_in, "row"));
    finding.name_table(scan.table);
    finding.subjects.columns = tested;
    finding.caption = fmt::format("no partition filter, {} read", counted(partitions, "partition"));
    finding.add("partitions_read", partitions);
    finding.add("rows_scanned", filter.rows_in);
    finding.add("rows_kept", filter.rows_out);
    finding.add("condition", joined(filter.terms));
    finding.add("location", scan.location);
    if (tries_to_prune)
      finding.notes.emplace_back("the filter mixes the partition column with others, so Spark cannot prune by it");
    finding.advice.push_back(
        fmt::format("if the wanted rows lie in only some partitions, say so with a condition on {} alone, joined to "
                    "the rest with AND",
                    named(columns, "the partition column")));
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "no_partition_pruning",
    .name = "No partition pruning",
    .title = "A partitioned table was read whole for a small part of its rows",
    .checks =
        R"(A scan of many partitions with no partition filter, whose rows are then mostly dropped by a Filter. A query that
uses the whole table is healthy.)",
    .hurts = R"(Every partition is listed and opened, and the query slows down as the table grows.)",
    .fix = R"(Add a condition on the partition column alone, one that every wanted row already meets.)",
    .thresholds = kThresholds,
    .check = check};

}  // namespace sparkwatch::kinds::no_partition_pruning
