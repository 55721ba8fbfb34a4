#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace sparkwatch::fuzz {

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It is not true that %s.\n", claim);
  std::abort();
}

}  // namespace sparkwatch::fuzz
