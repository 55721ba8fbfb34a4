#include <fmt/format.h>

#include <charconv>

#include "web/server.hpp"

namespace sparkwatch {

std::optional<ListenAddress> ListenAddress::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.size() > 2 && host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.find_first_of(bracketed ? "/[] " : "/[] :") != std::string_view::npos) return std::nullopt;

  ListenAddress address{.host = host.empty() ? "0.0.0.0" : std::string(host)};
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + colon + 1, end, address.port);
  return error == std::errc() && rest == end ? std::optional(address) : std::nullopt;
}

std::string ListenAddress::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

}  // namespace sparkwatch
