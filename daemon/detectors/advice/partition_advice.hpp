#pragma once

#include "detectors/inspection.hpp"

namespace sparkwatch {

// The size that one task's data should have, uncompressed.
constexpr int64_t kGoodPartitionBytes = 128 * kMiB;

// The uncompressed size of what a stage read, as near as the log tells.
int64_t uncompressed_input(Inspection& inspection, StageRef ref);

// How to give the stage `wanted` tasks, by whatever really decides that number in this run.
Advice advise_on_partitions(Inspection& inspection, StageRef ref, int64_t wanted);

// The same as a finding's first advice, where any number from `wanted` up would do.
void ask_for_more_partitions(Inspection& inspection, StageRef ref, int64_t wanted, Candidate& finding);

// A stage has one number of partitions, so all findings that ask for more give the advice of the one that needs most.
void agree_on_partitions(std::vector<Candidate>& findings);

}  // namespace sparkwatch
