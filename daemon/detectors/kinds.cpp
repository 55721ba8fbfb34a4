#include <algorithm>
#include <array>

#include "detectors/detector.hpp"

namespace sparkwatch {

// Each is defined in the file of its name in rules/. The manual and the pages list them in this order.
// NOLINTBEGIN(cppcoreguidelines-macro-usage, bugprone-macro-parentheses)
#define SPARKWATCH_EACH_KIND(KIND) \
  KIND(skew)                       \
  KIND(straggler)                  \
  KIND(spill)                      \
  KIND(fanout)                     \
  KIND(single_partition)           \
  KIND(unpushed_filter)            \
  KIND(no_partition_pruning)       \
  KIND(small_files)                \
  KIND(large_broadcast)            \
  KIND(tiny_tasks)                 \
  KIND(task_failures)              \
  KIND(missed_broadcast)           \
  KIND(key_cast)                   \
  KIND(repeated_work)              \
  KIND(unused_cache)               \
  KIND(unused_columns)             \
  KIND(codegen_break)              \
  KIND(oversized_partitions)       \
  KIND(low_parallelism)            \
  KIND(driver_time)                \
  KIND(idle_executors)             \
  KIND(executor_wait)              \
  KIND(gc_pressure)                \
  KIND(run_failed)                 \
  KIND(regression)                 \
  KIND(overrun)                    \
  KIND(stream_lag)                 \
  KIND(oversized_memory)

#define SPARKWATCH_DECLARE_KIND(name) \
  namespace kinds::name {             \
  extern const Detector kDetector;    \
  }
#define SPARKWATCH_LIST_KIND(name) &kinds::name::kDetector,
// NOLINTEND(cppcoreguidelines-macro-usage, bugprone-macro-parentheses)

SPARKWATCH_EACH_KIND(SPARKWATCH_DECLARE_KIND)

std::span<const Detector* const> all_detectors() {
  static constexpr std::array kAll{SPARKWATCH_EACH_KIND(SPARKWATCH_LIST_KIND)};
  return kAll;
}

std::set<std::string> kinds_that_notify() {
  std::set<std::string> kinds;
  for (const Detector* detector : all_detectors()) {
    if (detector->notifies) kinds.emplace(detector->kind);
  }
  return kinds;
}

const Detector* detector_for(std::string_view kind) {
  const auto found = std::ranges::find(all_detectors(), kind, &Detector::kind);
  return found == all_detectors().end() ? nullptr : *found;
}

}  // namespace sparkwatch
