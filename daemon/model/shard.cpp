#include "model/shard.hpp"

#include <charconv>
#include <utility>

#include "model/hash.hpp"

namespace sparkwatch {

std::optional<Shard> Shard::parse(std::string_view text) {
  Shard shard{-1, -1};
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, shard.index).ptr;
  if (slash == end || *slash != '/' || std::from_chars(slash + 1, end, shard.count).ptr != end) return std::nullopt;
  if (shard.index < 0 || shard.index >= shard.count || shard.count > kMostShards) return std::nullopt;
  return shard;
}

bool Shard::owns(std::string_view log_name) const {
  if (count == 1) return true;
  const auto claim = [&](int shard) { return std::pair(stable_hash(log_name, static_cast<uint64_t>(shard)), shard); };
  const auto own = claim(index);
  for (int other = 0; other < count; ++other) {
    if (claim(other) > own) return false;
  }
  return true;
}

}  // namespace sparkwatch
