#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/account.hpp"

namespace sparkwatch::compare {

// What a job's recent runs say of its size. Figures are medians, but for the peak.
struct Sizing {
  int64_t runs = 0;
  int64_t cores = 0;
  double busy_share = 0;
  // The fewest cores on which the replay makes none of the runs much longer. `cores` if there are no fewer.
  int64_t enough_cores = 0;
  double time_factor = 1;  // on those
  double core_time_factor = 1;
  int64_t executor_heap_bytes = 0;  // of the latest run; 0 if the logs do not say, like the next
  int64_t peak_heap_bytes = 0;      // of any
};

constexpr size_t kRunsForSizing = 10;

// The latest first. Empty if none ran a task.
std::optional<Sizing> sizing_of(std::span<const Account> accounts);

}  // namespace sparkwatch::compare
