#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/execution.hpp"
#include "model/units.hpp"

namespace sparkwatch {

// A Spark setting and its default, which the log does not hold.
struct Setting {
  enum class Type : uint8_t { flag, number, size, heap };

  std::string_view key;
  Type type;
  int64_t standard;
};

namespace spark {
using enum Setting::Type;
constexpr Setting kAdaptive{"spark.sql.adaptive.enabled", flag, 1};
constexpr Setting kSkewJoin{"spark.sql.adaptive.skewJoin.enabled", flag, 1};
constexpr Setting kSkewFactor{"spark.sql.adaptive.skewJoin.skewedPartitionFactor", number, 5};
constexpr Setting kSkewThreshold{"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", size, 256 * kMiB};
constexpr Setting kForceSkewJoin{"spark.sql.adaptive.forceOptimizeSkewedJoin", flag, 0};
constexpr Setting kAdvisorySize{"spark.sql.adaptive.advisoryPartitionSizeInBytes", size, 64 * kMiB};
constexpr Setting kCoalesce{"spark.sql.adaptive.coalescePartitions.enabled", flag, 1};
constexpr Setting kParallelismFirst{"spark.sql.adaptive.coalescePartitions.parallelismFirst", flag, 1};
constexpr Setting kInitialPartitions{"spark.sql.adaptive.coalescePartitions.initialPartitionNum", number, 0};
constexpr Setting kShufflePartitions{"spark.sql.shuffle.partitions", number, 200};
constexpr Setting kBroadcastThreshold{"spark.sql.autoBroadcastJoinThreshold", size, 10 * kMiB};
constexpr Setting kFileSplitSize{"spark.sql.files.maxPartitionBytes", size, 128 * kMiB};
constexpr Setting kCompressedStatusAbove{"spark.shuffle.minNumPartitionsToHighlyCompress", number, 2000};
constexpr Setting kAccurateBlockFactor{"spark.shuffle.accurateBlockSkewedFactor", number, -1};
constexpr Setting kSpeculation{"spark.speculation", flag, 0};
constexpr Setting kArrowUdfs{"spark.sql.execution.pythonUDF.arrow.enabled", flag, 0};
constexpr Setting kExecutorMemory{"spark.executor.memory", heap, kGiB};
constexpr Setting kDriverMemory{"spark.driver.memory", heap, kGiB};
constexpr Setting kTaskCpus{"spark.task.cpus", number, 1};
}  // namespace spark

// One execution's settings. Values are parsed and written anew, so no text from the log gets into advice.
struct Settings {
  const Application& application;
  const Execution& execution;

  // Empty if it is not set, or not to anything that Spark documents.
  [[nodiscard]] std::optional<int64_t> given(const Setting& setting) const;
  [[nodiscard]] int64_t operator[](const Setting& setting) const { return given(setting).value_or(setting.standard); }
  [[nodiscard]] bool is_on(const Setting& flag) const { return (*this)[flag] != 0; }

  // "`spark.sql.shuffle.partitions=48` (now 6)"
  [[nodiscard]] std::string change(const Setting& setting, int64_t value) const;

  // The driver runs the tasks itself, so that executor settings do nothing.
  [[nodiscard]] bool is_local() const;
  // The setting that sizes the heap in which tasks run.
  [[nodiscard]] const Setting& task_memory() const {
    return is_local() ? spark::kDriverMemory : spark::kExecutorMemory;
  }
};

// The power of two at or below `bytes`, and at least 1 MiB: a size that reads well in a setting.
int64_t round_size_down(int64_t bytes);

}  // namespace sparkwatch
