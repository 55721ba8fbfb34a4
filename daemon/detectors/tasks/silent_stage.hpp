#pragma once

#include "detectors/inspection.hpp"

namespace sparkwatch {

inline constexpr Threshold kSilenceFloor{"silence", Threshold::Type::duration, kMinuteMs,
                                         "Minimum silence of a running stage before `watch` reports it."};
inline constexpr Threshold kSilenceFactor{
    "silence_factor", Threshold::Type::factor, 3,
    "The silence must also be this many times as long as the remaining tasks should need."};
inline constexpr Threshold kSilenceTasks{"silence_tasks", Threshold::Type::count, 20,
                                         "Minimum number of that stage's tasks that have ended."};

// Reports a running stage that has gone silent, as a provisional straggler.
void check_silence(Inspection& inspection, StageRef ref, const Silence& silence);

}  // namespace sparkwatch
