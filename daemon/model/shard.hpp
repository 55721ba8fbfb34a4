#pragma once

#include <optional>
#include <string_view>

namespace sparkwatch {

// One of several processes that share out a directory's logs without talking to each other.
struct Shard {
  static constexpr int kMostShards = 1000;

  int index = 0;
  int count = 1;

  // "N/M", with N below M.
  static std::optional<Shard> parse(std::string_view text);

  // By a rendezvous hash, so one more shard takes a fair part from each of the others and moves nothing between them.
  [[nodiscard]] bool owns(std::string_view log_name) const;

  bool operator==(const Shard&) const = default;
};

}  // namespace sparkwatch
