#pragma once

#include <cstdint>
#include <string_view>

namespace sparkwatch {

// The same on every machine and in every release, since ids made from it are stored.
uint64_t stable_hash(std::string_view bytes, uint64_t seed = 0);

}  // namespace sparkwatch
