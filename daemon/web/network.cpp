#include "web/network.hpp"

#include <arpa/inet.h>

#include <array>
#include <charconv>
#include <cstdint>

namespace sparkwatch {
namespace {

bool is_ipv6(std::string_view address) { return address.find(':') != std::string_view::npos; }

// IPv4 takes its mapped form, which is also how a server on [::] sees such a client.
std::optional<std::bitset<128>> bits_of(const std::string& address) {
  std::array<uint8_t, 16> bytes{};
  if (inet_pton(AF_INET6, (is_ipv6(address) ? address : "::ffff:" + address).c_str(), bytes.data()) != 1) return {};
  std::bitset<128> bits;
  for (const uint8_t byte : bytes) bits = bits << 8 | std::bitset<128>(byte);
  return bits;
}

}  // namespace

std::optional<Network> Network::parse(std::string_view text) {
  const std::string address(text.substr(0, text.find('/')));
  const size_t width = is_ipv6(address) ? 128 : 32;
  size_t prefix = width;
  if (address.size() < text.size()) {
    const auto [rest, error] = std::from_chars(text.begin() + address.size() + 1, text.end(), prefix);
    if (error != std::errc() || rest != text.end()) return std::nullopt;
  }
  const auto bits = bits_of(address);
  if (!bits || prefix > width) return std::nullopt;
  Network network;
  network.first_ = *bits;
  network.free_bits_ = width - prefix;
  return network;
}

bool Network::contains(const std::string& address) const {
  const auto bits = bits_of(address);
  return bits && ((*bits ^ first_) >> free_bits_).none();
}

}  // namespace sparkwatch
