#include "model/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace sparkwatch {

uint64_t stable_hash(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace sparkwatch
