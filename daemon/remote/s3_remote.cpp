#include <fmt/format.h>
#include <re2/re2.h>

#include <stdexcept>

#include "model/text.hpp"
#include "remote/cloud_remote.hpp"

namespace sparkwatch {
namespace {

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

void set_s3_proxy(CloudRemote& cloud, const S3Settings& s3a) {
  if (s3a["proxy.host"].empty()) return;
  const std::string port = s3a["proxy.port"];
  cloud.set_proxy("fs.s3a.proxy.host",
                  fmt::format("{}://{}{}{}", is_true(s3a["proxy.ssl.enabled"]) ? "https" : "http", s3a["proxy.host"],
                              port.empty() ? "" : ":", port),
                  s3a["proxy.username"], s3a["proxy.password"]);
}

void refuse_unsupported(const S3Settings& s3a) {
  for (const std::string key : {"delegation.token.binding", "custom.signers", "accesspoint.arn", "proxy.domain"}) {
    if (!s3a[key].empty()) refuse_setting("fs.s3a." + key, kUseOwnRemote);
  }
  for (const std::string key : {"encryption.algorithm", "server-side-encryption-algorithm"}) {
    if (RE2::FullMatch(s3a[key], "SSE-C|CSE-.*")) refuse_setting("fs.s3a." + key + "=" + s3a[key], kUseOwnRemote);
  }
}

// Hadoop's and the AWS SDK's own providers are each a step of the SDK's chain, which rclone follows.
void refuse_custom_providers(std::string providers) {
  RE2::GlobalReplace(&providers, R"(\b(org\.apache\.hadoop\.fs\.s3a|com\.amazonaws|software\.amazon)\.[\w.$]+)", "");
  if (std::string custom; RE2::PartialMatch(providers, R"(([\w.$]+))", &custom)) {
    refuse_setting("S3 credentials provider " + custom, "give keys in --spark-conf, or use the AWS SDK's variables");
  }
}

void set_s3_credentials(CloudRemote& cloud, const S3Settings& s3a, const HadoopConf& conf) {
  if (s3a["access.key"].empty() != s3a["secret.key"].empty()) {
    throw std::invalid_argument("only one of fs.s3a.access.key and fs.s3a.secret.key is set");
  }
  std::string providers = s3a["aws.credentials.provider"];
  if (contains(providers, "AssumedRoleCredentialProvider")) {
    if (s3a["assumed.role.arn"].empty()) throw std::invalid_argument("an assumed role needs fs.s3a.assumed.role.arn");
    cloud.set("ROLE_ARN", s3a["assumed.role.arn"]);
    cloud.set_secret("ROLE_EXTERNAL_ID", s3a["assumed.role.external.id"]);
    cloud.needs_version(73, "fs.s3a.assumed.role.arn");
    providers = s3a["assumed.role.credentials.provider"];
  }
  refuse_custom_providers(providers);
  if (RE2::FullMatch(providers, R"([\w.]*Anonymous\w*)")) return;
  const bool takes_keys = providers.empty() || RE2::PartialMatch(providers, "(Simple|Temporary|Basic)AWSCredentials");
  if (takes_keys && !s3a["access.key"].empty()) {
    cloud.set_secret("ACCESS_KEY_ID", s3a["access.key"]);
    cloud.set_secret("SECRET_ACCESS_KEY", s3a["secret.key"]);
    return cloud.set_secret("SESSION_TOKEN", s3a["session.token"]);
  }
  if (takes_keys) refuse_key_store(conf);
  if (takes_keys && !s3a["security.credential.provider.path"].empty()) {
    refuse_setting("fs.s3a.security.credential.provider.path", "give the keys in --spark-conf");
  }
  cloud.set("ENV_AUTH", "true");
  for (const char* name : {"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}) cloud.keep_secret(environment_value(name));
}

}  // namespace

RcloneRemote s3_remote(const std::string& url, const HadoopConf& conf) {
  const StoreUrl parts = split_url(url);
  CloudRemote cloud(parts, "s3", "bucket", parts.authority);
  const S3Settings s3a(conf, parts.authority);
  refuse_unsupported(s3a);
  set_s3_address(cloud, s3a);
  set_s3_proxy(cloud, s3a);
  set_s3_credentials(cloud, s3a, conf);
  if (is_true(s3a["requester.pays.enabled"])) cloud.set("REQUESTER_PAYS", "true");
  cloud.remote.files_appear_whole = true;
  return cloud.remote;
}

}  // namespace sparkwatch
