#pragma once

#include <array>
#include <string_view>

#include "plan/dialect.hpp"

// Apache DataFusion Comet.
namespace sparkwatch::dialects::comet {

inline constexpr auto kSigns = std::to_array<std::string_view>({"Comet"});

inline constexpr auto kOperators = std::to_array<OperatorName>({
    {"Explode", Role::generate},
    {"ColumnarToColumnar", Role::pass_through},
});

inline constexpr auto kMetrics = std::to_array<MetricName>({
    {"Number of rows produced", Meaning::rows},
    {"total spilled bytes", Meaning::disk_spill},
    {"Total spilled bytes", Meaning::disk_spill},
    {"disk spilled bytes", Meaning::disk_spill},
    {"memory spilled bytes", Meaning::memory_spill},
    {"peak native aggregate memory", Meaning::peak_memory},
    {"total time (in ms) spent in this operator", Meaning::own_time},
    {"Total time for collecting build-side of join", Meaning::step_time},
    {"Total time for joining", Meaning::step_time},
});

inline constexpr std::array kColumnsFirst{Role::project, Role::filter, Role::sort, Role::aggregate, Role::window};

inline constexpr auto kOutOfMemory =
    std::to_array<std::string_view>({"Additional allocation failed", " bytes, only got "});

inline constexpr Engine kEngine{
    .name = "Comet",
    .signs = kSigns,
    .vocabulary = {kOperators, kMetrics},
    .prints_columns_first = kColumnsFirst,
    .out_of_memory_messages = kOutOfMemory,
    .memory_advice =
        "turn on `spark.memory.offHeap.enabled` and size `spark.memory.offHeap.size`, since Comet does not use the "
        "heap",
    .fallback_advice = "read the reason that Comet logs on the driver once its fallback explanations are turned on"};

}  // namespace sparkwatch::dialects::comet
