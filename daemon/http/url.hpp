#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sparkwatch {

struct Url {
  std::string scheme;  // in lower case
  std::string host;    // an IPv6 address keeps its brackets
  std::string port;
  bool has_login = false;
  bool has_query_or_fragment = false;
};

// Empty if this is no URL, or its port is past 65535. Letters outside ASCII may be written as they are.
std::optional<Url> parse_url(std::string_view text);
// Empty if this is no URL.
std::string url_host(std::string_view url);

// For a query's value, or one segment of a path.
std::string url_escaped(std::string_view text);
// Leaves the slashes.
std::string url_escaped_path(std::string_view path);

}  // namespace sparkwatch
