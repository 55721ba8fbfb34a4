#include <algorithm>
#include <array>

#include "detectors/detector.hpp"

namespace sparkwatch {

// Each is defined in the file of its name.
// clang-format off
namespace kinds::skew { extern const Detector kDetector; }
namespace kinds::straggler { extern const Detector kDetector; }
namespace kinds::spill { extern const Detector kDetector; }
namespace kinds::fanout { extern const Detector kDetector; }
namespace kinds::single_partition { extern const Detector kDetector; }
namespace kinds::unpushed_filter { extern const Detector kDetector; }
namespace kinds::no_partition_pruning { extern const Detector kDetector; }
namespace kinds::small_files { extern const Detector kDetector; }
namespace kinds::large_broadcast { extern const Detector kDetector; }
namespace kinds::tiny_tasks { extern const Detector kDetector; }
namespace kinds::task_failures { extern const Detector kDetector; }
namespace kinds::missed_broadcast { extern const Detector kDetector; }
namespace kinds::key_cast { extern const Detector kDetector; }
namespace kinds::repeated_work { extern const Detector kDetector; }
namespace kinds::codegen_break { extern const Detector kDetector; }
namespace kinds::oversized_partitions { extern const Detector kDetector; }
// clang-format on

std::span<const Detector* const> all_detectors() {
  static constexpr std::array kAll{&kinds::skew::kDetector,
                                   &kinds::straggler::kDetector,
                                   &kinds::spill::kDetector,
                                   &kinds::fanout::kDetector,
                                   &kinds::single_partition::kDetector,
                                   &kinds::unpushed_filter::kDetector,
                                   &kinds::no_partition_pruning::kDetector,
                                   &kinds::small_files::kDetector,
                                   &kinds::large_broadcast::kDetector,
                                   &kinds::tiny_tasks::kDetector,
                                   &kinds::task_failures::kDetector,
                                   &kinds::missed_broadcast::kDetector,
                                   &kinds::key_cast::kDetector,
                                   &kinds::repeated_work::kDetector,
                                   &kinds::codegen_break::kDetector,
                                   &kinds::oversized_partitions::kDetector};
  return kAll;
}

const Detector* detector_for(std::string_view kind) {
  const auto found = std::ranges::find(all_detectors(), kind, &Detector::kind);
  return found == all_detectors().end() ? nullptr : *found;
}

}  // namespace sparkwatch
