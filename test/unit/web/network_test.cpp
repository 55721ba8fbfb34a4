#include "web/network.hpp"

#include <doctest/doctest.h>

namespace sparkwatch {
namespace {

bool in_network(const char* address, const char* text) {
  const auto network = Network::parse(text);
  return network && network->contains(address);
}

TEST_CASE("a network holds the addresses that share its prefix") {
  CHECK(in_network("10.255.0.1", "10.0.0.0/8"));
  CHECK(in_network("::ffff:10.0.0.1", "10.0.0.1"));
  CHECK(in_network("192.0.2.1", "0.0.0.0/0"));
  CHECK(in_network("fdff::1", "fd00::/8"));
  CHECK_FALSE(in_network("11.0.0.0", "10.0.0.0/8"));
  CHECK_FALSE(in_network("10.0.0.0", "10.0.0.1"));
  CHECK_FALSE(in_network("fd00::1", "0.0.0.0/0"));
  CHECK_FALSE(in_network("", "::/0"));
}

TEST_CASE("what is no network is refused") {
  for (const char* text : {"", "/8", "10.0.0/8", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1", "10.0.0.0/8x", "::/129"}) {
    CHECK_FALSE(Network::parse(text));
  }
}

}  // namespace
}  // namespace sparkwatch
