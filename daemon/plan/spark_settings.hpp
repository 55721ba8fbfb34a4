#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/query.hpp"
#include "model/units.hpp"

namespace sparkwatch {

// A Spark setting and its default, which the log does not hold.
struct SparkSetting {
  enum class Type : uint8_t { flag, number, size, heap };

  std::string_view key;
  Type type;
  int64_t standard;
};

namespace spark {
using enum SparkSetting::Type;
constexpr SparkSetting kAdaptive{"spark.sql.adaptive.enabled", flag, 1};
constexpr SparkSetting kSkewJoin{"spark.sql.adaptive.skewJoin.enabled", flag, 1};
constexpr SparkSetting kSkewFactor{"spark.sql.adaptive.skewJoin.skewedPartitionFactor", number, 5};
constexpr SparkSetting kSkewThreshold{"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", size, 256 * kMiB};
constexpr SparkSetting kForceSkewJoin{"spark.sql.adaptive.forceOptimizeSkewedJoin", flag, 0};
constexpr SparkSetting kAdvisorySize{"spark.sql.adaptive.advisoryPartitionSizeInBytes", size, 64 * kMiB};
constexpr SparkSetting kCoalesce{"spark.sql.adaptive.coalescePartitions.enabled", flag, 1};
constexpr SparkSetting kParallelismFirst{"spark.sql.adaptive.coalescePartitions.parallelismFirst", flag, 1};
constexpr SparkSetting kInitialPartitions{"spark.sql.adaptive.coalescePartitions.initialPartitionNum", number, 0};
constexpr SparkSetting kShufflePartitions{"spark.sql.shuffle.partitions", number, 200};
constexpr SparkSetting kBroadcastThreshold{"spark.sql.autoBroadcastJoinThreshold", size, 10 * kMiB};
constexpr SparkSetting kFileSplitSize{"spark.sql.files.maxPartitionBytes", size, 128 * kMiB};
constexpr SparkSetting kCompressedStatusAbove{"spark.shuffle.minNumPartitionsToHighlyCompress", number, 2000};
constexpr SparkSetting kAccurateBlockFactor{"spark.shuffle.accurateBlockSkewedFactor", number, -1};
constexpr SparkSetting kSpeculation{"spark.speculation", flag, 0};
constexpr SparkSetting kArrowUdfs{"spark.sql.execution.pythonUDF.arrow.enabled", flag, 0};
constexpr SparkSetting kExecutorMemory{"spark.executor.memory", heap, kGiB};
constexpr SparkSetting kDriverMemory{"spark.driver.memory", heap, kGiB};
constexpr SparkSetting kTaskCpus{"spark.task.cpus", number, 1};
}  // namespace spark

// One execution's settings. Values are parsed and written anew, so no text from the log gets into advice.
struct SparkSettings {
  const Run& run;
  const Query& query;

  // Empty if it is not set, or not to anything that Spark documents.
  [[nodiscard]] std::optional<int64_t> given(const SparkSetting& setting) const;
  [[nodiscard]] int64_t operator[](const SparkSetting& setting) const {
    return given(setting).value_or(setting.standard);
  }
  [[nodiscard]] bool is_on(const SparkSetting& flag) const { return (*this)[flag] != 0; }

  // "`spark.sql.shuffle.partitions=48` (now 6)"
  [[nodiscard]] std::string change(const SparkSetting& setting, int64_t value) const;

  // The driver runs the tasks itself, so that executor settings do nothing.
  [[nodiscard]] bool is_local() const;
  // The setting that sizes the heap in which tasks run.
  [[nodiscard]] const SparkSetting& task_memory() const {
    return is_local() ? spark::kDriverMemory : spark::kExecutorMemory;
  }
};

// The power of two at or below `bytes`, and at least 1 MiB: a size that reads well in a setting.
int64_t round_size_down(int64_t bytes);

}  // namespace sparkwatch
