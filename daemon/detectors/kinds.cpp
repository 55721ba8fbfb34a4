#include "detectors/kinds.hpp"

#include <algorithm>
#include <array>

namespace sparkwatch {

std::span<const Detector* const> all_detectors() {
  static constexpr std::array kAll{&kSkew,
                                   &kStraggler,
                                   &kSpill,
                                   &kFanout,
                                   &kSinglePartition,
                                   &kUnpushedFilter,
                                   &kNoPartitionPruning,
                                   &kSmallFiles,
                                   &kLargeBroadcast,
                                   &kTinyTasks,
                                   &kTaskFailures,
                                   &kMissedBroadcast,
                                   &kKeyCast,
                                   &kRepeatedWork,
                                   &kCodegenBreak,
                                   &kOversizedPartitions};
  return kAll;
}

const Detector* detector_for(std::string_view kind) {
  const auto found = std::ranges::find(all_detectors(), kind, &Detector::kind);
  return found == all_detectors().end() ? nullptr : *found;
}

}  // namespace sparkwatch
