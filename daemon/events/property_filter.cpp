#include "events/property_filter.hpp"

#include <algorithm>
#include <array>

namespace sparkwatch::events {
namespace {

constexpr auto kTuningSettings = std::to_array<std::string_view>({
    "spark.driver.memory",
    "spark.executor.memory",
    "spark.shuffle.accurateBlockSkewedFactor",
    "spark.shuffle.minNumPartitionsToHighlyCompress",
    "spark.speculation",
    "spark.sql.autoBroadcastJoinThreshold",
    "spark.sql.execution.pythonUDF.arrow.enabled",
    "spark.sql.files.maxPartitionBytes",
    "spark.sql.shuffle.partitions",
    "spark.task.cpus",
});

}  // namespace

bool PropertyFilter::keeps(std::string_view key) const {
  return key.starts_with("spark.sql.adaptive.") || std::ranges::find(kTuningSettings, key) != kTuningSettings.end() ||
         mapped_.contains(key);
}

}  // namespace sparkwatch::events
