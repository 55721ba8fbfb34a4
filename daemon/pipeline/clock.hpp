#pragma once

#include <chrono>

#include "model/task.hpp"

namespace sparkwatch {

// For dates. It can step, so elapsed time is measured with `steady_now`.
inline Timestamp wall_clock() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

using SteadyTime = std::chrono::steady_clock::time_point;

inline SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

}  // namespace sparkwatch
