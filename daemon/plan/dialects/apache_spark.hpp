#pragma once

#include <array>
#include <string_view>

#include "plan/dialect.hpp"

// Spark itself. Engines name their operators after these, as in GpuSort, PhotonAgg and FilterExecTransformer.
namespace sparkwatch::dialects::apache_spark {

inline constexpr auto kOperators = std::to_array<OperatorName>({
    {"WholeStageCodegen", Role::codegen},
    {"InputAdapter", Role::wrapper},
    {"QueryStage", Role::wrapper},
    {"TakeOrdered", Role::limit},
    {"Project", Role::project},
    {"AdaptiveSparkPlan", Role::adaptive_plan},
    {"Reused", Role::reused},
    {"Subquery", Role::subquery},
    {"AQEShuffleRead", Role::shuffle_read},
    {"CustomShuffleReader", Role::shuffle_read},
    {"BroadcastExchange", Role::broadcast},
    {"Exchange", Role::shuffle},
    {"Join", Role::join},
    {"Cartesian", Role::join},
    {"InMemoryTableScan", Role::cache_scan},
    {"Scan", Role::scan},
    {"Range", Role::scan},
    {"Filter", Role::filter},
    {"Limit", Role::limit},
    {"Window", Role::window},
    {"Python", Role::python},
    {"InPandas", Role::python},
    {"InArrow", Role::python},
    {"Agg", Role::aggregate},
    {"Sort", Role::sort},
    {"Generate", Role::generate},
    {"Expand", Role::expand},
    {"Union", Role::union_all},
    {"ColumnarToRow", Role::pass_through},
    {"RowToColumnar", Role::pass_through},
    {"Coalesce", Role::pass_through},
    {"WriteFiles", Role::pass_through},
    {"CollectMetrics", Role::pass_through},
    {"EventTimeWatermark", Role::pass_through},
    {"AppendData", Role::write},
    {"Overwrite", Role::write},
    {"ReplaceData", Role::write},
    {"WriteDelta", Role::write},
    {"WriteTo", Role::write},
});

// The parts of the names of those `Execute` commands that write.
inline constexpr auto kWriteCommands = std::to_array<std::string_view>({"Insert", "Write", "MergeInto"});

inline constexpr auto kMetrics = std::to_array<MetricName>({
    {"number of output rows", Meaning::rows},
    {"data size", Meaning::data_size},
    {"peak memory", Meaning::peak_memory},
    {"spill size", Meaning::memory_spill},
    {"duration", Meaning::codegen_time},
    {"shuffle records written", Meaning::shuffle_rows_written},
    {"shuffle bytes written", Meaning::shuffle_bytes_written},
    {"records read", Meaning::shuffle_rows_read},
    {"local bytes read", Meaning::shuffle_bytes_read},
    {"remote bytes read", Meaning::shuffle_bytes_read},
    {"number of partitions", Meaning::partitions},
    {"number of skewed partitions", Meaning::skewed_partitions},
    {"number of skewed partition splits", Meaning::skewed_splits},
    {"number of files read", Meaning::files_read},
    {"size of files read", Meaning::file_bytes_read},
    {"number of partitions read", Meaning::table_partitions_read},
    {"number of written files", Meaning::files_written},
    {"written output", Meaning::file_bytes_written},
    {"number of dynamic part", Meaning::table_partitions_written},
    {"shuffle write time", Meaning::shuffle_write_time},
    {"scan time", Meaning::step_time},
    {"sort time", Meaning::step_time},
    {"time in aggregation build", Meaning::step_time},
    {"aggregate time", Meaning::step_time},
    {"time to build hash map", Meaning::step_time},
    {"fetch wait time", Meaning::step_time},
    {"time to collect", Meaning::step_time},
    {"time to build", Meaning::step_time},
    {"time to broadcast", Meaning::step_time},
    {"time to run Python workers", Meaning::step_time},
    {"task commit time", Meaning::step_time},
    {"job commit time", Meaning::step_time},
});

inline constexpr Vocabulary kVocabulary{kOperators, kMetrics};

}  // namespace sparkwatch::dialects::apache_spark
