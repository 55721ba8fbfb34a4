#pragma once

#include <array>
#include <string_view>

#include "plan/dialect.hpp"

// Apache Gluten with its Velox backend.
namespace sparkwatch::dialects::gluten {

inline constexpr auto kSigns = std::to_array<std::string_view>({"Transformer", "Velox", "ColumnarCartesianProduct"});

inline constexpr auto kOperators = std::to_array<OperatorName>({
    {"InputIterator", Role::pass_through},
    {"ResizeBatches", Role::pass_through},
    {"AppendBatches", Role::pass_through},
    {"RowToVelox", Role::pass_through},
    {"ToCarrierRow", Role::pass_through},
    {"ProductBridge", Role::pass_through},
    {"TopN", Role::limit},
});

inline constexpr auto kMetrics = std::to_array<MetricName>({
    {"number of spilled bytes", Meaning::disk_spill},
    {"bytes written for spilling", Meaning::disk_spill},
    {"bytes written for spilling of hash build", Meaning::disk_spill},
    {"bytes written for spilling of hash probe", Meaning::disk_spill},
    {"shuffle bytes spilled", Meaning::disk_spill},
    {"peak memory bytes", Meaning::peak_memory},
    {"number of written bytes", Meaning::file_bytes_written},
    {"time of filter", Meaning::own_time},
    {"time of project", Meaning::own_time},
    {"time of aggregation", Meaning::own_time},
    {"time of expand", Meaning::own_time},
    {"time of generate", Meaning::own_time},
    {"time of window", Meaning::own_time},
    {"time of sort", Meaning::own_time},
    {"time of write", Meaning::own_time},
    {"time to convert", Meaning::own_time},
});

inline constexpr auto kOutOfMemory = std::to_array<std::string_view>({"MemoryTarget$OutOfMemoryException"});

inline constexpr Engine kEngine{.name = "Gluten",
                                .signs = kSigns,
                                .vocabulary = {kOperators, kMetrics},
                                .out_of_memory_messages = kOutOfMemory,
                                .fallback_advice = "read the fallback reason on the Spark UI's Gluten tab"};

}  // namespace sparkwatch::dialects::gluten
