#include <algorithm>
#include <array>

#include "detectors/inspection.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::small_files {
namespace {

using enum Threshold::Type;
constexpr Threshold kFiles{"files", count, 500, "This many files are read or written."};
constexpr Threshold kSize{"average_size", size, 2 * kMiB, "They are smaller than this on average."};
constexpr Threshold kWarningFiles{"warning_files", count, 100'000, "This many are a warning."};
constexpr std::array kThresholds{&kFiles, &kSize, &kWarningFiles};

Candidate* report(Inspection& inspection, NodeIndex index, std::string_view files_metric, std::string_view verb) {
  const Node& node = inspection.plan()[index];
  const int64_t files = node.total(files_metric).value_or(0);
  const std::optional<int64_t> bytes = own_bytes(node);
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
      fmt::format("{} {} {}{}, averaging {} against the usual 128 MiB", finding.node, verb, counted(files, "file"),
                  table.empty() ? "" : " of " + named(table, ""), format_bytes(*bytes / files));
  finding.caption = fmt::format("{}, {} in all", counted(files, "file"), format_bytes(*bytes));
  finding.add("files", files);
  finding.add("bytes", *bytes);
  finding.name_table(table);
  if (!table.empty()) finding.add("table", table);
  return &finding;
}

std::string files_wanted(const Node& node) { return counted(own_bytes(node).value_or(0) / (128 * kMiB) + 1, "file"); }

void check(Inspection& inspection) {
  for (const NodeIndex index : inspection.final_nodes(Role::scan)) {
    Candidate* finding = report(inspection, index, metric_names::kFilesRead, "read");
    if (finding == nullptr) continue;
    const Node& scan = inspection.plan()[index];
    const bool one_each =
        2 * scan.total("number of partitions read").value_or(0) > scan.total(metric_names::kFilesRead);
    finding->advice.push_back(
        one_each ? "partition the table more coarsely, since each of its partitions holds only a file or two"
                 : fmt::format("compact them into about {}, and have the job that writes them make fewer",
                               files_wanted(scan)));
  }
  for (const NodeIndex index : inspection.final_nodes(Role::write)) {
    Candidate* finding = report(inspection, index, "number of written files", "wrote");
    if (finding == nullptr) continue;
    const Node& write = inspection.plan()[index];
    const int64_t folders = write.total("number of dynamic part").value_or(0);
    if (2 * folders > write.total("number of written files")) {
      finding->advice.push_back(
          fmt::format("partition the output by a coarser column: it has {}", counted(folders, "partition")));
    } else if (folders > 0) {
      finding->advice.push_back(
          fmt::format("`repartition` by the partition columns before the write, so that one task writes each of the {}",
                      counted(folders, "partition")));
    } else {
      finding->advice.push_back(fmt::format("`repartition` before the write, to make about {}", files_wanted(write)));
    }
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "small_files",
    .name = "Small files",
    .title = "Many small files were read or written",
    .checks = R"(A file scan or a write with many files whose average size is small.)",
    .hurts =
        R"(Each file costs a listing, an open and a footer, which on an object store are a request each, and every later
reader pays again.)",
    .fix =
        R"(Compact the table. When writing, repartition by the partition columns first, or partition more coarsely.)",
    .thresholds = kThresholds,
    .check = check};

}  // namespace sparkwatch::kinds::small_files
