#pragma once

#include <cstdint>

namespace sparkwatch {

// What, besides the job and its data, decides whether a run has a finding.
enum class DependsOn : uint8_t {
  nothing,
  timing,     // it must pass a minimum in seconds
  resources,  // and what else was running, in how much memory
  chance,     // a bad host, a lost executor
};

}  // namespace sparkwatch
