#include <algorithm>
#include <array>

#include "detectors/inspection.hpp"
#include "plan/dialect.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::small_files {
namespace {

using enum Threshold::Type;
constexpr Threshold kFiles{"files", count, 500, "Minimum number of files read or written."};
constexpr Threshold kSize{"average_size", size, 2 * kMiB, "Their average size must be below this."};
constexpr Threshold kWarningFiles{"warning_files", count, 100'000, "Number of files from which it is a warning."};
constexpr std::array kThresholds{&kFiles, &kSize, &kWarningFiles};

Candidate* report(Inspection& inspection, NodeIndex index, int64_t files, std::optional<int64_t> bytes,
                  std::string_view verb) {
  const Node& node = inspection.plan()[index];
  if (files == 0 || !bytes || !inspection.reaches(files, kFiles) || inspection.reaches(*bytes / files, kSize))
    return nullptr;
  Candidate& finding = inspection.report(index);
  finding.impact.much_data = inspection.reaches(files, kWarningFiles);
  // What opening and closing a file takes on HDFS or an object store. The log does not measure it.
  constexpr double kMsForAFile = 20;
  constexpr double kMostOfAStage = 0.8;
  if (const std::optional<StageRef> ref = inspection.stage_of(index))
    finding.remove_work(*ref, static_cast<double>(files) * kMsForAFile, kMostOfAStage);
  const std::string table = node.role == Role::scan ? read_scan(node).table : read_written_table(node);
  finding.summary =
      fmt::format("{} {} {}{}, averaging {}, where about 128 MiB is a good size", finding.node, verb,
                  counted(files, "file"), table.empty() ? "" : " of " + named(table, ""), format_bytes(*bytes / files));
  finding.caption = fmt::format("{}, {} in all", counted(files, "file"), format_bytes(*bytes));
  finding.add("files", files);
  finding.add("bytes", *bytes);
  finding.name_table(table);
  if (!table.empty()) finding.add("table", table);
  return &finding;
}

std::string files_wanted(std::optional<int64_t> bytes) { return counted(bytes.value_or(0) / (128 * kMiB) + 1, "file"); }

void check_scan(Inspection& inspection, NodeIndex index) {
  const Node& scan = inspection.plan()[index];
  const int64_t files = scan.total(Meaning::files_read).value_or(0);
  const std::optional<int64_t> bytes = scan.total(Meaning::file_bytes_read);
  Candidate* finding = report(inspection, index, files, bytes, "read");
  if (finding == nullptr) return;
  if (2 * scan.total(Meaning::table_partitions_read).value_or(0) > files) {
    finding->advice.emplace_back(
        "partition the table more coarsely, since each of its partitions holds only a file or two");
    return;
  }
  const TableFormat* format = table_format_of(scan);
  finding->advice.emplace_back(fmt::format("compact them into about {}{}, and have the job that writes them make fewer",
                                           files_wanted(bytes),
                                           format == nullptr ? "" : fmt::format(" with {}", format->compaction)));
}

void check_write(Inspection& inspection, NodeIndex index) {
  const Plan& plan = inspection.plan();
  const Node& write = plan[index];
  // An engine's writer stands under Spark's command, and either can have the figures.
  const NodeIndex outer = write_above(plan, write.parent);
  const Node& command = outer == kNoNode ? write : plan[outer];
  if (outer != kNoNode && command.total(Meaning::files_written) > 0) return;
  const int64_t files = write.total(Meaning::files_written).value_or(0);
  std::optional<int64_t> bytes = write.total(Meaning::file_bytes_written);
  if (!bytes) bytes = command.total(Meaning::file_bytes_written);
  Candidate* finding = report(inspection, index, files, bytes, "wrote");
  if (finding == nullptr) return;
  const int64_t folders = write.total(Meaning::table_partitions_written).value_or(0);
  if (2 * folders > files) {
    finding->advice.emplace_back(
        fmt::format("partition the output by a coarser column: it has {}", counted(folders, "partition")));
  } else if (const TableFormat* format = table_format_of(command)) {
    finding->advice.emplace_back(std::string(format->fewer_files_advice));
    finding->advice.emplace_back(fmt::format("compact what is there with {}", format->compaction));
  } else if (folders > 0) {
    finding->advice.emplace_back(
        fmt::format("`repartition` by the partition columns before the write, so that one task writes each of the {}",
                    counted(folders, "partition")));
  } else {
    finding->advice.emplace_back(fmt::format("`repartition` before the write, to make about {}", files_wanted(bytes)));
  }
}

void check(Inspection& inspection) {
  for (const NodeIndex scan : inspection.final_nodes(Role::scan)) check_scan(inspection, scan);
  for (const NodeIndex write : inspection.final_nodes(Role::write)) check_write(inspection, write);
}

}  // namespace

extern const Detector kDetector{
    .kind = "small_files",
    .name = "Small files",
    .title = "Many small files were read or written",
    .checks =
        R"(A scan or a write handles at least `files` files whose average size is under `average_size`. With
`warning_files` files, it is a warning whatever time it lost.)",
    .details = R"(The log does not time files, so the cost assumes 20 ms for each.)",
    .hurts =
        R"(Each file must be listed and opened, and its footer read. On an object store those are separate requests,
and every later reader makes them again.)",
    .fix =
        R"(Compact the table. When writing, repartition by the partition columns first, or partition more coarsely.)",
    .before = R"(`df.write.partitionBy("day")`)",
    .after = R"(`df.repartition("day").write.partitionBy("day")`)",
    .thresholds = kThresholds,
    .check = check};

}  // namespace sparkwatch::kinds::small_files
