#include "model/account.hpp"

#include <algorithm>

namespace sparkwatch {

void MemoryPeak::include(const MemoryPeak& other) {
  heap_bytes = std::max(heap_bytes, other.heap_bytes);
  resident_bytes = std::max(resident_bytes, other.resident_bytes);
  samples += other.samples;
}

}  // namespace sparkwatch
