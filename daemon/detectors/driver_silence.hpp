#pragma once

#include <cstdint>
#include <span>

#include "detectors/detector.hpp"
#include "model/query.hpp"
#include "model/units.hpp"

// What it says of the driver that its log has stopped growing.
namespace sparkwatch {

inline constexpr Threshold kDriverSilence{"silence", Threshold::Type::duration, 5 * kMinuteMs,
                                          "Minimum silence of a log before `watch` reports its driver as lost."};
inline constexpr Threshold kDriverSilenceFactor{
    "silence_factor", Threshold::Type::factor, 10,
    "The silence must also be this many times as long as the running work could explain."};

enum class DriverSilence : uint8_t {
  no_work,      // nothing was open, so there was nothing to log
  expected,     // the open work is slow enough to explain it
  unexplained,  // it is long, but one slow task would look the same
  proof,
};

// `busy` are the queries that have Spark jobs running. Spark may be holding back `unflushed_bytes` of the log.
DriverSilence judge_driver_silence(const Run& run, std::span<const Query* const> busy, int64_t silent_ms,
                                   int64_t unflushed_bytes, const Tuning& tuning);

}  // namespace sparkwatch
