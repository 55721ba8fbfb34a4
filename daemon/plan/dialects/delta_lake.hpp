#pragma once

#include <array>
#include <string_view>

#include "plan/dialect.hpp"

// Delta Lake. Its scans are file scans with an index of its own. Of its writes, MERGE counts its files.
namespace sparkwatch::dialects::delta_lake {

inline constexpr auto kSigns = std::to_array<std::string_view>(
    {"Location: PreparedDeltaFileIndex", "Location: Tahoe", "Execute WriteIntoDelta", "Execute MergeIntoCommand"});

inline constexpr auto kLogSigns = std::to_array<std::string_view>(
    {" Delta Table State #", " Delta Table Checkpoint ", "Location: DeltaLogFileIndex"});

inline constexpr auto kMetrics = std::to_array<MetricName>({
    {"number of files pruned", Meaning::files_skipped},
    {"number of files added to target", Meaning::files_written},
    {"number of target bytes added", Meaning::file_bytes_written},
});

inline constexpr TableFormat kFormat{
    .name = "Delta Lake",
    .signs = kSigns,
    .log_signs = kLogSigns,
    .vocabulary = {.metrics = kMetrics},
    .compaction = "Delta Lake's `OPTIMIZE`",
    .clustering = "`OPTIMIZE ... ZORDER BY`, or liquid clustering",
    .fewer_files_advice =
        "set the table property `delta.autoOptimize.optimizeWrite` to `true`; if that is on already, partition the "
        "table more coarsely"};

}  // namespace sparkwatch::dialects::delta_lake
