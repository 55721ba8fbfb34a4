#pragma once

#include <string>
#include <string_view>

namespace sparkwatch {

// For a query's value, or one segment of a path.
std::string url_escaped(std::string_view text);
// Leaves the slashes.
std::string url_escaped_path(std::string_view path);

// An IPv6 address keeps its brackets. Empty if this is no URL.
std::string url_host(const std::string& url);

}  // namespace sparkwatch
