#pragma once

#include <chrono>

#include "model/task.hpp"

namespace sparkwatch {

inline Timestamp wall_clock() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

}  // namespace sparkwatch
