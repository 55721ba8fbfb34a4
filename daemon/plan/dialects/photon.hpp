#pragma once

#include <array>
#include <string_view>

#include "plan/dialect.hpp"

// A shuffle is three operators: a Sink that writes it, a MapStage around that, and a Source that reads it.
namespace sparkwatch::dialects::photon {

inline constexpr auto kSigns = std::to_array<std::string_view>({"Photon"});

inline constexpr auto kOperators = std::to_array<OperatorName>({
    {"ExchangeSource", Role::pass_through},
    {"ShuffleMapStage", Role::wrapper},
    {"ResultStage", Role::pass_through},
    {"WriteStage", Role::pass_through},
    {"Adapter", Role::pass_through},
    {"RuntimeFilterSource", Role::subquery},
    {"TopK", Role::limit},
    {"Writer", Role::write},
});

inline constexpr auto kMetrics = std::to_array<MetricName>({
    {"num bytes written", Meaning::shuffle_bytes_written},
    {"num uncompressed bytes written", Meaning::data_size},
    {"peak memory usage", Meaning::peak_memory},
    {"num bytes spilled to disk due to memory pressure", Meaning::disk_spill},
    {"num bytes spilled from left side", Meaning::disk_spill},
    {"num bytes spilled from right side", Meaning::disk_spill},
    {"files read", Meaning::files_read},
    {"partitions read", Meaning::table_partitions_read},
    {"files written", Meaning::files_written},
    {"exclusive time", Meaning::own_time},
});

inline constexpr auto kOutOfMemory = std::to_array<std::string_view>({"Photon ran out of memory"});

inline constexpr Engine kEngine{
    .name = "Photon",
    .signs = kSigns,
    .vocabulary = {kOperators, kMetrics},
    .scan_filters_label = "RequiredDataFilters",
    .out_of_memory_messages = kOutOfMemory,
    .fallback_advice = "read the `Photon Explanation` at the end of the query's EXPLAIN output"};

}  // namespace sparkwatch::dialects::photon
