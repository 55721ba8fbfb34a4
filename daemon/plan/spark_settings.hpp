#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "model/query.hpp"
#include "model/units.hpp"

namespace sparkwatch {

// A Spark setting and, if advice depends on it, Apache Spark's default. A vendor's default can differ, and is not
// logged.
struct SparkSetting {
  enum class Type : uint8_t { text, flag, number, size, heap, seconds };  // a `heap` without a unit is in MiB

  std::string_view key;
  Type type = Type::text;
  int64_t standard = 0;
};

namespace spark {
using enum SparkSetting::Type;

// The settings that are kept from a log, besides all of AQE's. Other properties can hold secrets.
inline constexpr auto kSettings = std::to_array<SparkSetting>({
    {"spark.cores.max"},
    {"spark.default.parallelism"},
    {"spark.driver.cores"},
    {"spark.driver.maxResultSize"},
    {"spark.driver.memory", heap, kGiB},
    {"spark.driver.memoryOverhead", heap},
    {"spark.dynamicAllocation.enabled", flag, 0},
    {"spark.dynamicAllocation.executorIdleTimeout", seconds, 60},
    {"spark.dynamicAllocation.initialExecutors", number},
    {"spark.dynamicAllocation.maxExecutors", number},
    {"spark.dynamicAllocation.minExecutors", number},
    {"spark.dynamicAllocation.shuffleTracking.enabled", flag, 0},
    {"spark.executor.cores"},
    {"spark.executor.instances", number},
    {"spark.executor.memory", heap, kGiB},
    {"spark.executor.memoryOverhead", heap},
    {"spark.executor.metrics.pollingInterval"},
    {"spark.io.compression.codec"},
    {"spark.memory.fraction"},
    {"spark.memory.offHeap.enabled", flag, 0},
    {"spark.memory.offHeap.size", size, 0},
    {"spark.memory.storageFraction"},
    {"spark.serializer"},
    {"spark.shuffle.accurateBlockSkewedFactor", number, -1},
    {"spark.shuffle.minNumPartitionsToHighlyCompress", number, 2000},
    {"spark.shuffle.service.enabled", flag, 0},
    {"spark.speculation", flag, 0},
    {"spark.sql.adaptive.advisoryPartitionSizeInBytes", size, 64 * kMiB},
    {"spark.sql.adaptive.autoBroadcastJoinThreshold", size, 10 * kMiB},
    {"spark.sql.adaptive.coalescePartitions.enabled", flag, 1},
    {"spark.sql.adaptive.coalescePartitions.initialPartitionNum", number, 0},
    {"spark.sql.adaptive.coalescePartitions.minPartitionSize", size, kMiB},
    {"spark.sql.adaptive.coalescePartitions.parallelismFirst", flag, 1},
    {"spark.sql.adaptive.enabled", flag, 1},
    {"spark.sql.adaptive.forceOptimizeSkewedJoin", flag, 0},
    {"spark.sql.adaptive.optimizeSkewsInRebalancePartitions.enabled", flag, 1},
    {"spark.sql.adaptive.skewJoin.enabled", flag, 1},
    {"spark.sql.adaptive.skewJoin.skewedPartitionFactor", number, 5},
    {"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", size, 256 * kMiB},
    {"spark.sql.autoBroadcastJoinThreshold", size, 10 * kMiB},
    {"spark.sql.cbo.enabled"},
    {"spark.sql.codegen.wholeStage"},
    {"spark.sql.execution.arrow.pyspark.enabled"},
    {"spark.sql.execution.pythonUDF.arrow.enabled", flag, 0},
    {"spark.sql.files.maxPartitionBytes", size, 128 * kMiB},
    {"spark.sql.files.maxRecordsPerFile"},
    {"spark.sql.files.openCostInBytes"},
    {"spark.sql.iceberg.advisory-partition-size", number},
    {"spark.sql.join.preferSortMergeJoin"},
    {"spark.sql.optimizer.dynamicPartitionPruning.enabled"},
    {"spark.sql.optimizer.runtime.bloomFilter.enabled"},
    {"spark.sql.parquet.compression.codec"},
    {"spark.sql.parquet.filterPushdown"},
    {"spark.sql.shuffle.partitions", number, 200},
    {"spark.sql.sources.bucketing.enabled"},
    {"spark.task.cpus", number, 1},
});

// Null if the table does not have it.
constexpr const SparkSetting* find_setting(std::string_view key) {
  const auto* found = std::ranges::find(kSettings, key, &SparkSetting::key);
  return found == kSettings.end() ? nullptr : found;
}

// Does not compile for a key that is not in the table, so no rule can ask for a setting that is never kept.
consteval const SparkSetting& setting(std::string_view key) { return *find_setting(key); }

inline constexpr const SparkSetting& kAdaptive = setting("spark.sql.adaptive.enabled");
inline constexpr const SparkSetting& kSkewJoin = setting("spark.sql.adaptive.skewJoin.enabled");
inline constexpr const SparkSetting& kSkewFactor = setting("spark.sql.adaptive.skewJoin.skewedPartitionFactor");
inline constexpr const SparkSetting& kSkewThreshold =
    setting("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes");
inline constexpr const SparkSetting& kForceSkewJoin = setting("spark.sql.adaptive.forceOptimizeSkewedJoin");
inline constexpr const SparkSetting& kAdvisorySize = setting("spark.sql.adaptive.advisoryPartitionSizeInBytes");
inline constexpr const SparkSetting& kCoalesce = setting("spark.sql.adaptive.coalescePartitions.enabled");
inline constexpr const SparkSetting& kLeastCoalescedSize =
    setting("spark.sql.adaptive.coalescePartitions.minPartitionSize");
inline constexpr const SparkSetting& kParallelismFirst =
    setting("spark.sql.adaptive.coalescePartitions.parallelismFirst");
inline constexpr const SparkSetting& kInitialPartitions =
    setting("spark.sql.adaptive.coalescePartitions.initialPartitionNum");
inline constexpr const SparkSetting& kShufflePartitions = setting("spark.sql.shuffle.partitions");
inline constexpr const SparkSetting& kBroadcastThreshold = setting("spark.sql.autoBroadcastJoinThreshold");
inline constexpr const SparkSetting& kFileSplitSize = setting("spark.sql.files.maxPartitionBytes");
inline constexpr const SparkSetting& kCompressedStatusAbove = setting("spark.shuffle.minNumPartitionsToHighlyCompress");
inline constexpr const SparkSetting& kAccurateBlockFactor = setting("spark.shuffle.accurateBlockSkewedFactor");
inline constexpr const SparkSetting& kSpeculation = setting("spark.speculation");
inline constexpr const SparkSetting& kArrowUdfs = setting("spark.sql.execution.pythonUDF.arrow.enabled");
inline constexpr const SparkSetting& kExecutorMemory = setting("spark.executor.memory");
inline constexpr const SparkSetting& kDriverMemory = setting("spark.driver.memory");
inline constexpr const SparkSetting& kExecutorOverhead = setting("spark.executor.memoryOverhead");
inline constexpr const SparkSetting& kExecutorInstances = setting("spark.executor.instances");
inline constexpr const SparkSetting& kMetricsPolling = setting("spark.executor.metrics.pollingInterval");
inline constexpr const SparkSetting& kDynamicAllocation = setting("spark.dynamicAllocation.enabled");
inline constexpr const SparkSetting& kIdleTimeout = setting("spark.dynamicAllocation.executorIdleTimeout");
inline constexpr const SparkSetting& kInitialExecutors = setting("spark.dynamicAllocation.initialExecutors");
inline constexpr const SparkSetting& kMaxExecutors = setting("spark.dynamicAllocation.maxExecutors");
inline constexpr const SparkSetting& kMinExecutors = setting("spark.dynamicAllocation.minExecutors");
inline constexpr const SparkSetting& kShuffleTracking = setting("spark.dynamicAllocation.shuffleTracking.enabled");
inline constexpr const SparkSetting& kShuffleService = setting("spark.shuffle.service.enabled");
inline constexpr const SparkSetting& kTaskCpus = setting("spark.task.cpus");
inline constexpr const SparkSetting& kOffHeap = setting("spark.memory.offHeap.enabled");
inline constexpr const SparkSetting& kOffHeapSize = setting("spark.memory.offHeap.size");
inline constexpr const SparkSetting& kAdaptiveBroadcastThreshold =
    setting("spark.sql.adaptive.autoBroadcastJoinThreshold");
inline constexpr const SparkSetting& kSplitRebalance =
    setting("spark.sql.adaptive.optimizeSkewsInRebalancePartitions.enabled");
}  // namespace spark

bool is_tuning_setting(std::string_view key);

// A new value for a setting, and the value that the log gives for it.
struct Proposal {
  ProposedSetting setting;
  std::optional<std::string> present;
};

// One query's settings. Values are parsed and written anew, so no text from the log gets into advice.
struct SparkSettings {
  const Run& run;
  const Query& query;

  // Empty if it is not set, or not to anything that Spark documents.
  [[nodiscard]] std::optional<int64_t> given(const SparkSetting& setting) const;
  [[nodiscard]] int64_t operator[](const SparkSetting& setting) const {
    return given(setting).value_or(setting.standard);
  }
  [[nodiscard]] bool is_on(const SparkSetting& flag) const { return (*this)[flag] != 0; }

  [[nodiscard]] Proposal propose(const SparkSetting& setting, int64_t value) const;
  // "64 MiB", or "64 MiB (Spark's default)" if the log does not give it.
  [[nodiscard]] std::string size_text(const SparkSetting& setting) const;

  // The driver runs the tasks itself, so that executor settings do nothing.
  [[nodiscard]] bool is_local() const;
  // The setting that sizes the heap in which tasks run.
  [[nodiscard]] const SparkSetting& task_heap() const {
    return is_local() ? spark::kDriverMemory : spark::kExecutorMemory;
  }
  // The setting that sizes the pool from which sorts, joins and aggregates take their memory.
  [[nodiscard]] const SparkSetting& execution_memory() const {
    return is_on(spark::kOffHeap) ? spark::kOffHeapSize : task_heap();
  }
};

// The power of two at or below `bytes`, and at least `least`: a size that reads well in a setting.
int64_t round_size_down(int64_t bytes, int64_t least = kMiB);

}  // namespace sparkwatch
