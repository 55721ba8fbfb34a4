#pragma once

#include "detectors/inspection.hpp"

namespace sparkwatch {

// The size that one task's data should have, uncompressed.
constexpr int64_t kGoodPartitionBytes = 128 * kMiB;

// The uncompressed size of what a stage read, as near as the log tells.
int64_t uncompressed_input(Inspection& inspection, StageRef ref);

// How to give the stage `wanted` tasks, by whatever really decides that number in this run.
Advice advise_on_partitions(Inspection& inspection, StageRef ref, int64_t wanted);

}  // namespace sparkwatch
