#include "events/property_filter.hpp"

#include <algorithm>
#include <array>

namespace sparkwatch::events {
namespace {

constexpr auto kTuningSettings = std::to_array<std::string_view>({
    "spark.cores.max",
    "spark.default.parallelism",
    "spark.driver.cores",
    "spark.driver.maxResultSize",
    "spark.driver.memory",
    "spark.driver.memoryOverhead",
    "spark.dynamicAllocation.enabled",
    "spark.dynamicAllocation.maxExecutors",
    "spark.dynamicAllocation.minExecutors",
    "spark.executor.cores",
    "spark.executor.instances",
    "spark.executor.memory",
    "spark.executor.memoryOverhead",
    "spark.io.compression.codec",
    "spark.memory.fraction",
    "spark.memory.offHeap.size",
    "spark.memory.storageFraction",
    "spark.serializer",
    "spark.shuffle.accurateBlockSkewedFactor",
    "spark.shuffle.minNumPartitionsToHighlyCompress",
    "spark.speculation",
    "spark.sql.autoBroadcastJoinThreshold",
    "spark.sql.cbo.enabled",
    "spark.sql.codegen.wholeStage",
    "spark.sql.execution.arrow.pyspark.enabled",
    "spark.sql.execution.pythonUDF.arrow.enabled",
    "spark.sql.files.maxPartitionBytes",
    "spark.sql.files.maxRecordsPerFile",
    "spark.sql.files.openCostInBytes",
    "spark.sql.join.preferSortMergeJoin",
    "spark.sql.optimizer.dynamicPartitionPruning.enabled",
    "spark.sql.optimizer.runtime.bloomFilter.enabled",
    "spark.sql.parquet.compression.codec",
    "spark.sql.parquet.filterPushdown",
    "spark.sql.shuffle.partitions",
    "spark.sql.sources.bucketing.enabled",
    "spark.task.cpus",
});

}  // namespace

bool PropertyFilter::keeps(std::string_view key) const {
  return key.starts_with("spark.sql.adaptive.") || std::ranges::find(kTuningSettings, key) != kTuningSettings.end() ||
         mapped_.contains(key);
}

}  // namespace sparkwatch::events
