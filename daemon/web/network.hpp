#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>

namespace sparkwatch {

// A range of IP addresses.
class Network {
 public:
  // "10.0.0.0/8", "fd00::/8" or a single address.
  static std::optional<Network> parse(std::string_view text);

  [[nodiscard]] bool contains(const std::string& address) const;
  bool operator==(const Network&) const = default;

 private:
  std::bitset<128> first_;
  size_t free_bits_ = 0;
};

}  // namespace sparkwatch
