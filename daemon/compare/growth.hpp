#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "compare/past_run.hpp"

namespace sparkwatch::compare {

// A job that has become slower too gradually for any one run to stand out.
struct Growth {
  int64_t days = 0;
  int64_t before_ms = 0;  // the median of the first two weeks
  int64_t after_ms = 0;   // and of the last two
  std::optional<double> input_factor;
};

constexpr int64_t kGrowthWindowMs = 91 * kDayMs;

// Of a job's good runs, oldest first. Empty unless those that do its latest work have grown by more than chance.
std::optional<Growth> growth_in(std::span<const PastRun> runs);

}  // namespace sparkwatch::compare
