#pragma once

#include <array>
#include <string_view>

#include "plan/dialect.hpp"

// Apache Iceberg.
namespace sparkwatch::dialects::iceberg {

inline constexpr auto kSigns = std::to_array<std::string_view>(
    {" [filters=", "IcebergScan(table=", "IcebergWrite(table=", "org.apache.iceberg.spark.source."});

inline constexpr auto kMetrics = std::to_array<MetricName>({
    {"number of result data files", Meaning::files_read},
    {"total data file size (bytes)", Meaning::file_bytes_read},
    {"number of skipped data files", Meaning::files_skipped},
    {"number of skipped data manifests", Meaning::files_skipped},
    {"number of added data files", Meaning::files_written},
    {"size of added files in bytes", Meaning::file_bytes_written},
});

inline constexpr TableFormat kFormat{
    .name = "Iceberg",
    .signs = kSigns,
    .vocabulary = {.metrics = kMetrics},
    .describes_scans = true,
    .compaction = "Iceberg's `rewrite_data_files` procedure",
    .clustering = "`ALTER TABLE ... WRITE ORDERED BY` and then `rewrite_data_files` with the `sort` strategy",
    .fewer_files_advice =
        "if the table property `write.distribution-mode` is `none`, set it to `hash`, so that each partition's rows "
        "are written together; otherwise partition the table more coarsely",
    .split_size = "the read option `split-size` or the table property `read.split.target-size`",
    .write_partition_size = &spark::setting("spark.sql.iceberg.advisory-partition-size")};

}  // namespace sparkwatch::dialects::iceberg
