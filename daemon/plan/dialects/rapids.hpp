#pragma once

#include <array>
#include <string_view>

#include "plan/dialect.hpp"

// The RAPIDS Accelerator, which runs operators on GPUs.
namespace sparkwatch::dialects::rapids {

inline constexpr auto kSigns = std::to_array<std::string_view>({"Gpu"});

inline constexpr auto kOperators = std::to_array<OperatorName>({{"TopN", Role::limit}});

inline constexpr auto kMetrics = std::to_array<MetricName>({
    {"output rows", Meaning::rows},
    {"bytes spilled to disk", Meaning::disk_spill},
    {"op time", Meaning::own_time},
});

inline constexpr std::string_view kOutOfMemoryAdvice =
    "run fewer tasks on each GPU with `spark.rapids.sql.concurrentGpuTasks`, or give them smaller batches with "
    "`spark.rapids.sql.batchSizeBytes`";

inline constexpr Engine kEngine{
    .name = "RAPIDS",
    .signs = kSigns,
    .vocabulary = {kOperators, kMetrics},
    .shuffles_batches = true,
    .uses_off_heap = false,
    .memory_advice =
        "lower `spark.rapids.sql.concurrentGpuTasks`, so that each task has more of the GPU's memory, or raise "
        "`spark.rapids.memory.host.spillStorageSize`, so that less goes on to the disk",
    .fallback_advice = "read the reason in the driver's log, with `spark.rapids.sql.explain=NOT_ON_GPU`"};

}  // namespace sparkwatch::dialects::rapids
