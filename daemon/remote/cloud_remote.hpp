#pragma once

#include <fmt/format.h>
#include <re2/re2.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "http/url.hpp"
#include "remote/rclone_remote.hpp"

// What S3, GCS and Azure share in turning Hadoop's settings into rclone's.
namespace sparkwatch {

inline std::string first_set(std::initializer_list<std::string> values) {
  for (const std::string& value : values) {
    if (!value.empty()) return value;
  }
  return "";
}

inline bool is_true(const std::string& value) { return RE2::FullMatch(value, "(?i)true"); }

// Ignoring such a setting would read as someone else, or by another route.
[[noreturn]] inline void refuse_setting(const std::string& setting, std::string_view instead) {
  throw std::invalid_argument(
      fmt::format("Hadoop's {} is not supported; {}. To ignore a setting, give it an empty value under spark.hadoop. "
                  "in --spark-conf",
                  setting, instead));
}

constexpr std::string_view kUseOwnRemote = "set up a remote in rclone, and give it as NAME:PATH";

// Before falling back on a default identity: the keys that Spark uses may be in a key store.
inline void refuse_key_store(const HadoopConf& conf) {
  const std::string key = "hadoop.security.credential.provider.path";
  if (!conf.get(key).empty()) refuse_setting(key, "if the store's keys are in it, give them in --spark-conf");
}

inline void check_bucket_name(const StoreUrl& url, const std::string& name, const char* noun) {
  if (RE2::FullMatch(name, R"([\w$][\w.-]*)")) return;
  throw std::invalid_argument(fmt::format("the {}:// URL must name a {} after the two slashes", url.scheme, noun));
}

// Defines a remote by environment variables alone, which other users cannot read as they can a command line.
class CloudRemote {
 public:
  CloudRemote(const StoreUrl& url, const char* type, const char* noun, const std::string& bucket) {
    remote.top = url.scheme + "://" + url.authority;
    remote.fs = "sparkwatch:" + bucket;
    remote.bucket = fmt::format("{} `{}`", noun, bucket);
    remote.environment["RCLONE_CONFIG"] = "/dev/null";
    set("TYPE", type);
  }

  void set(const std::string& option, const std::string& value) {
    if (!value.empty()) remote.environment["RCLONE_CONFIG_SPARKWATCH_" + option] = value;
  }
  void set_secret(const std::string& option, const std::string& value) {
    set(option, value);
    keep_secret(value);
  }
  void keep_secret(const std::string& value) {
    if (!value.empty()) remote.secrets.push_back(value);
  }
  // `address` is a URL without a login.
  void set_proxy(const std::string& setting, std::string address, const std::string& user,
                 const std::string& password) {
    const Url proxy = parse_url(address).value_or(Url{});
    if (proxy.host.empty() || proxy.has_login) throw std::invalid_argument(setting + " must be HOST or HOST:PORT");
    if (!user.empty()) address.insert(address.find("//") + 2, url_escaped(user) + ":" + url_escaped(password) + "@");
    keep_secret(password);
    keep_secret(url_escaped(password));
    // An instance's own credentials come over plain HTTP, which a proxy would answer with those of its own machine.
    const bool is_plain = remote.environment["RCLONE_CONFIG_SPARKWATCH_ENDPOINT"].starts_with("http:");
    remote.environment[is_plain ? "HTTP_PROXY" : "HTTPS_PROXY"] = address;
  }
  void needs_version(int version, const char* reason) {
    remote.least_version = version;
    remote.least_version_reason = reason;
  }

  RcloneRemote remote;
};

}  // namespace sparkwatch
