#include <algorithm>
#include <array>

#include "detectors/rows/selective_filters.hpp"
#include "plan/dialect.hpp"
#include "plan/operator_kinds.hpp"

namespace sparkwatch::kinds::no_partition_pruning {
namespace {

using enum Threshold::Type;
constexpr Threshold kPartitions{"partitions", count, 10, "Minimum partitions that the scan reads."};
constexpr Threshold kFiles{"files", count, 100, "For Iceberg and Delta Lake, minimum files read with none skipped."};
constexpr Threshold kRows{"rows", count, 1'000'000, "Minimum rows that the scan reads."};
constexpr Threshold kDropped{"dropped", share, 0.9, "Minimum share of those rows that the filter drops."};
constexpr std::array kThresholds{&kPartitions, &kFiles, &kRows, &kDropped};

// A scan gives its partition columns without reading them from the files.
std::vector<std::string> partition_columns(Inspection& inspection, const Node& node, const Scan& scan) {
  std::vector<std::string> columns =
      has_whole_schema(node) ? inspection.names().in(scan.columns) : std::vector<std::string>();
  std::erase_if(columns, [&](const std::string& name) { return !read_column_type(node, name).empty(); });
  return columns;
}

Candidate& report(Inspection& inspection, const SelectiveFilter& filter, const Scan& scan,
                  const std::string& all_read) {
  Candidate& finding = inspection.report(filter.source);
  finding.subjects.columns = inspection.names().in(filter.terms);
  finding.summary =
      fmt::format("{} read all {} of {} ({}), and the filter on {} then kept {} of {}", finding.node, all_read,
                  named(scan.table, "its table"), format_bytes(own_bytes(inspection.plan()[filter.source]).value_or(0)),
                  named(finding.subjects.columns, "it"), format_count(filter.rows_out), counted(filter.rows_in, "row"));
  finding.name_table(scan.table);
  finding.add("rows_scanned", filter.rows_in);
  finding.add("rows_kept", filter.rows_out);
  finding.add("condition", joined(filter.terms));
  finding.add("location", scan.location);
  return finding;
}

// A table format skips files by their partitions and by their columns' ranges alike, and the log does not say which
// columns are which. No time is claimed, since the wanted rows may be in every file whatever the layout.
void check_files(Inspection& inspection, const SelectiveFilter& filter, const Scan& scan) {
  const Node& node = inspection.plan()[filter.source];
  const int64_t files = node.total(Meaning::files_read).value_or(0);
  if (scan.table_format == nullptr || node.total(Meaning::files_skipped) != 0 || !inspection.reaches(files, kFiles) ||
      std::ranges::all_of(scan.pushed_filters, is_planner_term))
    return;
  Candidate& finding = report(inspection, filter, scan, counted(files, "file"));
  finding.caption = fmt::format("no file skipped, {} read", counted(files, "file"));
  finding.add("files_read", files);
  finding.advice.emplace_back(fmt::format(
      "add a condition on a partition column if the wanted rows already meet one; or, if queries often filter so, "
      "cluster the table by {}, with {}",
      named(finding.subjects.columns, "the filter's columns"), scan.table_format->clustering));
}

void check(Inspection& inspection) {
  for (const SelectiveFilter& filter : find_selective_filters(inspection, kRows, kDropped)) {
    const Node& node = inspection.plan()[filter.source];
    if (node.role != Role::scan) continue;
    const Scan scan = read_scan(node);
    if (!std::ranges::all_of(scan.partition_filters, is_planner_term)) continue;
    const int64_t partitions = node.total(Meaning::table_partitions_read).value_or(0);
    if (!inspection.reaches(partitions, kPartitions)) {
      check_files(inspection, filter, scan);
      continue;
    }
    Candidate& finding = report(inspection, filter, scan, counted(partitions, "partition"));
    const std::vector<std::string> columns = partition_columns(inspection, node, scan);
    const std::vector<std::string>& tested = finding.subjects.columns;
    const bool tries_to_prune = std::ranges::find_first_of(tested, columns) != tested.end();
    // Unless the filter speaks of the partition column, the rows that it wants may well be in every partition.
    if (tries_to_prune) skip_dropped_rows(inspection, filter, finding);
    finding.caption = fmt::format("no partition filter, {} read", counted(partitions, "partition"));
    finding.add("partitions_read", partitions);
    if (tries_to_prune)
      finding.notes.emplace_back("the filter mixes the partition column with others, so Spark cannot prune by it");
    finding.advice.emplace_back(
        fmt::format("if the wanted rows lie in only some partitions, say so with a condition on {} alone, joined to "
                    "the rest with AND",
                    named(columns, "the partition column")));
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "no_partition_pruning",
    .name = "No partition pruning",
    .title = "A whole partitioned table was read for a small part of its rows",
    .checks =
        R"(A scan with no partition filter reads at least `partitions` partitions and `rows` rows, and a filter then
discards at least `dropped` of the rows. For Iceberg and Delta Lake, it also applies if a pushed filter skips no
file and at least `files` are read.)",
    .hurts = R"(Every partition is listed and opened, so the query gets slower as the table grows.)",
    .fix = R"(Add a condition on the partition column alone. Choose one that every wanted row already meets.)",
    .before = R"(`WHERE coalesce(resent_on, day) = '2027-01-02'`)",
    .after = R"(If parcels are resent within a week, add `AND day >= '2026-12-26'`.)",
    .thresholds = kThresholds,
    .check = check};

}  // namespace sparkwatch::kinds::no_partition_pruning
