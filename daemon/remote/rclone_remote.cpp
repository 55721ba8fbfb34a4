#include "remote/rclone_remote.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <stdexcept>

#include "model/text.hpp"
#include "remote/location.hpp"

namespace sparkwatch {
namespace {

std::string first_set(std::initializer_list<std::string> values) {
  for (const std::string& value : values) {
    if (!value.empty()) return value;
  }
  return "";
}

bool is_true(const std::string& value) { return RE2::FullMatch(value, "(?i)true"); }

// Defines a remote by environment variables alone, which other users cannot read as they can a command line.
class CloudRemote {
 public:
  CloudRemote(const StoreUrl& url, const char* type, const char* noun, const std::string& bucket) {
    if (!RE2::FullMatch(bucket, R"([\w$][\w.-]*)")) {
      throw std::invalid_argument(fmt::format("the {}:// URL must name a {} after the two slashes", url.scheme, noun));
    }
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
  void needs_version(int version, const char* reason) {
    remote.least_version = version;
    remote.least_version_reason = reason;
  }

  RcloneRemote remote;
};

class S3Settings {
 public:
  S3Settings(const HadoopConf& conf, std::string bucket) : conf_(conf), bucket_(std::move(bucket)) {}

  std::string operator[](const std::string& key) const {
    return first_set({conf_.get("fs.s3a.bucket." + bucket_ + "." + key), conf_.get("fs.s3a." + key)});
  }

 private:
  const HadoopConf& conf_;
  std::string bucket_;
};

void set_s3_address(CloudRemote& cloud, const S3Settings& s3a) {
  std::string endpoint =
      first_set({s3a["endpoint"], environment_value("AWS_ENDPOINT_URL_S3"), environment_value("AWS_ENDPOINT_URL")});
  // To Hadoop this one means any region, and rclone follows a bucket to its region only if it has no endpoint.
  if (RE2::FullMatch(endpoint, R"((https://)?s3\.amazonaws\.com/?)")) endpoint.clear();
  if (!endpoint.empty() && !contains(endpoint, "://")) {
    endpoint.insert(0, RE2::FullMatch(s3a["connection.ssl.enabled"], "(?i)false") ? "http://" : "https://");
  }
  const bool is_amazon = endpoint.empty() || contains(endpoint, ".amazonaws.com");
  // No name can go in front of an address. The environment has no setting for this, and most other stores want paths.
  const bool path_style = is_true(s3a["path.style.access"]) || (!is_amazon && s3a["endpoint"].empty()) ||
                          RE2::PartialMatch(endpoint, R"(://(localhost|[\d.]+|\[.*\])(:|/|$))");
  std::string endpoint_region;
  RE2::PartialMatch(endpoint, R"([.-]([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com)", &endpoint_region);
  cloud.set("PROVIDER", is_amazon && !path_style ? "AWS" : "Other");
  cloud.set("ENDPOINT", endpoint);
  cloud.set("FORCE_PATH_STYLE", path_style ? "true" : "false");
  cloud.set("REGION", first_set({s3a["endpoint.region"], endpoint_region, environment_value("AWS_REGION"),
                                 environment_value("AWS_DEFAULT_REGION")}));
  // rclone 1.60 refuses to work with the SDK's variable set.
  if (const std::string authorities = environment_value("AWS_CA_BUNDLE"); !authorities.empty()) {
    cloud.remote.environment["AWS_CA_BUNDLE"] = "";
    cloud.remote.environment["RCLONE_CA_CERT"] = authorities;
  }
}

void set_s3_credentials(CloudRemote& cloud, const S3Settings& s3a) {
  if (s3a["access.key"].empty() != s3a["secret.key"].empty()) {
    throw std::invalid_argument("only one of fs.s3a.access.key and fs.s3a.secret.key is set");
  }
  const std::string providers = s3a["aws.credentials.provider"];
  if (!s3a["access.key"].empty()) {
    cloud.set_secret("ACCESS_KEY_ID", s3a["access.key"]);
    cloud.set_secret("SECRET_ACCESS_KEY", s3a["secret.key"]);
    cloud.set_secret("SESSION_TOKEN", s3a["session.token"]);
  } else if (!RE2::FullMatch(providers, R"([\w.]*Anonymous\w*)")) {
    cloud.set("ENV_AUTH", "true");
    for (const char* name : {"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}) cloud.keep_secret(environment_value(name));
  }
  if (contains(providers, "AssumedRole")) {
    cloud.set("ROLE_ARN", s3a["assumed.role.arn"]);
    cloud.set_secret("ROLE_EXTERNAL_ID", s3a["assumed.role.external.id"]);
    cloud.needs_version(73, "fs.s3a.assumed.role.arn");
  }
}

// Hadoop takes a setting for one account, under either of its hosts, before the setting for all.
class AzureSettings {
 public:
  AzureSettings(const HadoopConf& conf, const std::string& account, const std::string& cloud)
      : conf_(conf), hosts_{account + ".dfs." + cloud, account + ".blob." + cloud} {}

  std::string operator[](const std::string& key) const {
    const std::string full = "fs.azure." + key;
    return first_set({conf_.get(full + "." + hosts_.first), conf_.get(full + "." + hosts_.second), conf_.get(full)});
  }

 private:
  const HadoopConf& conf_;
  std::pair<std::string, std::string> hosts_;
};

void set_azure_identity(CloudRemote& cloud, const AzureSettings& azure) {
  const std::string client = azure["account.oauth2.client.id"];
  if (const std::string secret = azure["account.oauth2.client.secret"]; !secret.empty()) {
    std::string tenant;
    if (client.empty() || !RE2::PartialMatch(azure["account.oauth2.client.endpoint"], "://[^/]+/([^/]+)/", &tenant)) {
      throw std::invalid_argument(
          "fs.azure.account.oauth2.client.secret needs client.id and client.endpoint beside it");
    }
    cloud.set("TENANT", tenant);
    cloud.set("CLIENT_ID", client);
    cloud.set_secret("CLIENT_SECRET", secret);
    return cloud.needs_version(61, "an Azure client secret");
  }
  if (contains(azure["account.oauth.provider.type"], "MsiTokenProvider")) {
    cloud.set("USE_MSI", "true");
    return cloud.set("MSI_CLIENT_ID", client);
  }
  cloud.set("ENV_AUTH", "true");
  for (const char* name : {"AZURE_CLIENT_SECRET", "AZURE_PASSWORD"}) cloud.keep_secret(environment_value(name));
  cloud.needs_version(63, "Azure without an account key or a SAS token");
}

}  // namespace

RcloneRemote s3_remote(const std::string& url, const HadoopConf& conf) {
  const StoreUrl parts = split_url(url);
  CloudRemote cloud(parts, "s3", "bucket", parts.authority);
  const S3Settings s3a(conf, parts.authority);
  set_s3_address(cloud, s3a);
  set_s3_credentials(cloud, s3a);
  if (is_true(s3a["requester.pays.enabled"])) cloud.set("REQUESTER_PAYS", "true");
  cloud.remote.files_appear_whole = true;
  return cloud.remote;
}

RcloneRemote gcs_remote(const std::string& url, const HadoopConf& conf) {
  const StoreUrl parts = split_url(url);
  CloudRemote cloud(parts, "gcs", "bucket", parts.authority);
  const auto auth = [&](const std::string& key) {
    return first_set({conf.get("fs.gs.auth." + key), conf.get("google.cloud.auth." + key)});
  };
  if (const std::string root = conf.get("fs.gs.storage.root.url"); !root.empty()) {
    cloud.set("ENDPOINT", join_path(root, "storage/v1/"));
  }
  if (const std::string file = auth("service.account.json.keyfile"); !file.empty()) {
    cloud.set("SERVICE_ACCOUNT_FILE", file);
  } else if (auth("type") == "UNAUTHENTICATED" || is_true(auth("null.enable"))) {
    cloud.set("ANONYMOUS", "true");
  } else {
    cloud.set("ENV_AUTH", "true");  // which rclone 1.60 ignores, and does anyway
  }
  cloud.remote.files_appear_whole = true;
  return cloud.remote;
}

RcloneRemote azure_remote(const std::string& url, const HadoopConf& conf) {
  constexpr std::string_view kPublicCloud = "core.windows.net";
  const StoreUrl parts = split_url(url);
  std::string container;
  std::string account;
  std::string suffix;
  if (!RE2::FullMatch(parts.authority, R"(([^@]+)@(\w+)\.(?:dfs|blob)\.([\w.-]+))", &container, &account, &suffix)) {
    throw std::invalid_argument(fmt::format("an Azure URL has the form {}://CONTAINER@ACCOUNT.{}.{}/PATH", parts.scheme,
                                            parts.scheme.starts_with("abfs") ? "dfs" : "blob", kPublicCloud));
  }
  CloudRemote cloud(parts, "azureblob", "container", container);
  cloud.remote.files_per_page = 5000;
  const AzureSettings azure(conf, account, suffix);
  std::string endpoint = fmt::format("https://{}.blob.{}", account, suffix);
  const std::string host = azure["abfs.endpoint"];
  if (!host.empty()) {
    const bool plain = !parts.scheme.ends_with("ss") && parts.scheme != "wasbs" &&
                       RE2::FullMatch(azure["always.use.https"], "(?i)false");
    const bool is_address = RE2::FullMatch(host, R"((localhost|[\d.]+)(:\d+)?)");
    endpoint = fmt::format("{}://{}{}", plain ? "http" : "https", host, is_address ? "/" + account : "");
    RE2::Replace(&endpoint, R"(\.dfs\.)", ".blob.");
  }

  std::string token = first_set({azure["sas.fixed.token"], azure["sas." + container]});
  if (!token.empty()) {
    token.erase(0, token.starts_with('?') ? 1 : 0);
    cloud.keep_secret(token);
    cloud.set("SAS_URL", fmt::format("{}/{}?{}", endpoint, container, token));
    return cloud.remote;
  }
  cloud.set("ACCOUNT", account);
  const bool is_emulator = account == "devstoreaccount1";
  if (is_emulator) cloud.set("USE_EMULATOR", "true");
  if (!host.empty() || suffix != kPublicCloud) {
    cloud.set("ENDPOINT", endpoint);
    if (!is_emulator) cloud.needs_version(61, "an Azure endpoint outside the public cloud");
  }
  const std::string key = azure["account.auth.type"] == "OAuth" ? "" : azure["account.key"];
  cloud.set_secret("KEY", key);
  if (key.empty() && !is_emulator) set_azure_identity(cloud, azure);
  return cloud.remote;
}

RcloneRemote configured_remote(const std::string& location) {
  const size_t colon = location.find(':');
  const std::string top = location.substr(0, colon + (location[colon + 1] == '/' ? 2 : 1));
  return {.top = top, .fs = top};
}

}  // namespace sparkwatch
