#include "remote/location.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <stdexcept>

#include "remote/name_nodes.hpp"
#include "remote/rclone_source.hpp"
#include "remote/webhdfs_source.hpp"

namespace sparkwatch {
namespace {

using Opener = std::shared_ptr<Source> (*)(const std::string& location, const StoreSettings& settings);

struct Scheme {
  std::string_view name;
  void (*check)(const StoreUrl& url);  // needs no settings
  Opener open;
};

template <RcloneRemote (*Describe)(const std::string&, const HadoopConf&)>
std::shared_ptr<Source> through_rclone(const std::string& location, const StoreSettings& settings) {
  return rclone_source(Describe(location, HadoopConf::of_environment(settings)));
}

constexpr auto kSchemes = std::to_array<Scheme>({
    {"s3a", check_bucket, through_rclone<s3_remote>},
    {"s3", check_bucket, through_rclone<s3_remote>},
    {"gs", check_bucket, through_rclone<gcs_remote>},
    {"abfs", check_container, through_rclone<azure_remote>},
    {"abfss", check_container, through_rclone<azure_remote>},
    {"wasb", check_container, through_rclone<azure_remote>},
    {"wasbs", check_container, through_rclone<azure_remote>},
    {"hdfs", check_name_node, webhdfs_source},
    {"webhdfs", check_name_node, webhdfs_source},
    {"swebhdfs", check_name_node, webhdfs_source},
});

const Scheme* scheme_named(std::string_view name) {
  const auto* found = std::ranges::find(kSchemes, name, &Scheme::name);
  return found == kSchemes.end() ? nullptr : found;
}

// `NAME:/PATH` is an rclone remote's, unless the name is a scheme's.
bool is_url(const std::string& location) {
  const std::string scheme = split_url(location).scheme;
  const std::string_view rest = std::string_view(location).substr(scheme.size());
  const bool is_known = scheme == "file" || scheme_named(scheme) != nullptr;
  return !scheme.empty() && rest.starts_with(is_known ? ":/" : "://");
}

std::string local_path_of(const std::string& typed, const StoreUrl& url) {
  if (url.authority.empty() || url.authority == "localhost") return url.path;
  throw std::invalid_argument(fmt::format("{} names the host `{}`; a local path has three slashes: file:///{}{}", typed,
                                          url.authority, url.authority, url.path));
}

// No message repeats the URL, since it can hold a key.
std::string normal_url(const StoreUrl& url) {
  if (scheme_named(url.scheme) == nullptr) {
    std::string known;
    for (const Scheme& scheme : kSchemes) known += fmt::format("{}, ", scheme.name);
    throw std::invalid_argument(fmt::format(
        "cannot read {}:// locations; the schemes are {}and file, and an rclone remote is given as NAME:PATH",
        url.scheme, known));
  }
  // A secret key can hold slashes, so it need not end within the authority.
  static const RE2 kLogin(R"([^/@]*:(?:[^/]*|\d*[^\d/].*)@.*)", RE2::Latin1);
  if (RE2::FullMatch(url.authority + url.path, kLogin) || (url.authority + url.path).find('?') != std::string::npos) {
    throw std::invalid_argument(
        fmt::format("the {}:// URL must not hold a key, a password or a query, since URLs are logged and shown; "
                    "put credentials in --spark-conf or the environment",
                    url.scheme));
  }
  scheme_named(url.scheme)->check(url);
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
  if (is_url(typed)) {
    const StoreUrl url = split_url(typed);
    return url.scheme == "file" ? local_path_of(typed, url) : normal_url(url);
  }
  std::string path = base / typed;
  std::error_code ignored;  // what cannot be seen is not there
  if (is_remote(typed) && !std::filesystem::exists(path, ignored)) {
    return typed.substr(0, std::max(typed.find_last_not_of('/'), typed.find(':') + 1) + 1);
  }
  return is_remote(path) ? "./" + path : path;
}

bool is_remote(const std::string& location) {
  static const RE2 kStart(R"(^\w[\w.+@ -]*:)", RE2::Latin1);
  return RE2::PartialMatch(location, kStart);
}

std::shared_ptr<Source> source_for(const std::string& location, const StoreSettings& settings) {
  if (is_url(location)) return scheme_named(split_url(location).scheme)->open(location, settings);
  return is_remote(location) ? rclone_source(configured_remote(location)) : local_source();
}

}  // namespace sparkwatch
