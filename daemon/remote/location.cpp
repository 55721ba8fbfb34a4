#include "remote/location.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <stdexcept>

namespace sparkwatch {
namespace {

using Opener = std::shared_ptr<Source> (*)(const std::string& location, const StoreSettings& settings);

struct Scheme {
  std::string_view name;
  Opener open;
};

constexpr std::array<Scheme, 0> kSchemes{};

const Scheme* scheme_named(std::string_view name) {
  const auto* found = std::ranges::find(kSchemes, name, &Scheme::name);
  return found == kSchemes.end() ? nullptr : found;
}

std::string local_path_of(const std::string& typed, const StoreUrl& url) {
  if (url.authority.empty() || url.authority == "localhost") return url.path;
  throw std::invalid_argument(fmt::format("{} names the host `{}`; a local path has three slashes: file:///{}{}", typed,
                                          url.authority, url.authority, url.path));
}

// No message repeats the URL, since it can hold a key.
std::string normal_url(const StoreUrl& url) {
  if (scheme_named(url.scheme) == nullptr) {
    throw std::invalid_argument(fmt::format(
        "cannot read {}:// locations: only local paths are supported, so mount or copy the logs and give that path",
        url.scheme));
  }
  // A secret key can hold slashes, so it need not end within the authority.
  static const RE2 kLogin(R"([^/@]*:(?:[^/]*|\d*[^\d/].*)@.*)", RE2::Latin1);
  if (RE2::FullMatch(url.authority + url.path, kLogin) || (url.authority + url.path).find('?') != std::string::npos) {
    throw std::invalid_argument(
        fmt::format("a {}:// URL must not hold a key, a password or a query, since URLs are logged and shown; "
                    "put credentials in --spark-conf or the environment",
                    url.scheme));
  }
  std::string path = std::filesystem::path(url.path + "/").lexically_normal();
  if (path.size() > 1 || !url.authority.empty()) path.pop_back();
  return url.scheme + "://" + url.authority + path;
}

}  // namespace

StoreUrl split_url(const std::string& location) {
  static const RE2 kUrl("(?s)([A-Za-z][A-Za-z0-9+.-]+):(?://([^/]*))?(/.*)?", RE2::Latin1);
  StoreUrl url;
  RE2::FullMatch(location, kUrl, &url.scheme, &url.authority, &url.path);
  std::ranges::transform(url.scheme, url.scheme.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return url;
}

std::string normal_location(const std::string& typed, const std::filesystem::path& base) {
  if (!is_remote(typed)) return base / typed;
  const StoreUrl url = split_url(typed);
  return url.scheme == "file" ? local_path_of(typed, url) : normal_url(url);
}

bool is_remote(const std::string& location) {
  return location.find(":/") != std::string::npos && !split_url(location).scheme.empty();
}

std::shared_ptr<Source> source_for(const std::string& location, const StoreSettings& settings) {
  return is_remote(location) ? scheme_named(split_url(location).scheme)->open(location, settings) : local_source();
}

}  // namespace sparkwatch
