#pragma once

#include "detectors/detector.hpp"

namespace sparkwatch {

// Each is defined in the file of its name.
extern const Detector kSkew;
extern const Detector kStraggler;
extern const Detector kSpill;
extern const Detector kFanout;
extern const Detector kSinglePartition;
extern const Detector kUnpushedFilter;
extern const Detector kNoPartitionPruning;
extern const Detector kSmallFiles;
extern const Detector kLargeBroadcast;
extern const Detector kTinyTasks;
extern const Detector kTaskFailures;
extern const Detector kMissedBroadcast;
extern const Detector kKeyCast;
extern const Detector kRepeatedWork;
extern const Detector kCodegenBreak;
extern const Detector kOversizedPartitions;

}  // namespace sparkwatch
