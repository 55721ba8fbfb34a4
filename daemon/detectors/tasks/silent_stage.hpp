#pragma once

#include "detectors/inspection.hpp"

namespace sparkwatch {

inline constexpr Threshold kSilenceFloor{"silence", Threshold::Type::duration, kMinuteMs,
                                         "A running stage must be silent this long to be reported."};
inline constexpr Threshold kSilenceFactor{
    "silence_factor", Threshold::Type::factor, 3,
    "And this many times as long as its unfinished tasks would need at the pace of its finished ones."};
inline constexpr Threshold kSilenceTasks{"silence_tasks", Threshold::Type::count, 20,
                                         "And the ends of this many of its tasks must be in the log."};

// Reports a running stage that has gone silent, as a provisional straggler.
void check_silence(Inspection& inspection, StageRef ref, const Silence& silence);

}  // namespace sparkwatch
