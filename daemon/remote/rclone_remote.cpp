#include "remote/rclone_remote.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <stdexcept>

#include "http/url.hpp"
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

// Ignoring such a setting would read as someone else, or by another route.
[[noreturn]] void refuse_setting(const std::string& setting, std::string_view instead) {
  throw std::invalid_argument(
      fmt::format("Hadoop's {} is not supported; {}. To ignore a setting, give it an empty value under spark.hadoop. "
                  "in --spark-conf",
                  setting, instead));
}

constexpr std::string_view kUseOwnRemote = "set up a remote in rclone, and give it as NAME:PATH";

// Before falling back on a default identity: the keys that Spark uses may be in a key store.
void refuse_key_store(const HadoopConf& conf) {
  const std::string key = "hadoop.security.credential.provider.path";
  if (!conf.get(key).empty()) refuse_setting(key, "if the store's keys are in it, give them in --spark-conf");
}

void check_bucket_name(const StoreUrl& url, const std::string& name, const char* noun) {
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

void refuse_unsupported_on_gcs(const HadoopConf& conf) {
  static const RE2 kUnsupported(
      R"((fs\.gs|google\.cloud)\.(auth\.(impersonation\..*|service\.account\.keyfile|access\.token\.provider(\.impl)?|)"
      R"(client\.id)|delegation\.token\.binding|encryption\.key))");
  for (const std::string& key : conf.keys_under("")) {
    if (!RE2::FullMatch(key, kUnsupported)) continue;
    refuse_setting(key,
                   "name a JSON key in fs.gs.auth.service.account.json.keyfile, or in GOOGLE_APPLICATION_CREDENTIALS");
  }
}

void set_gcs_credentials(CloudRemote& cloud, const HadoopConf& conf) {
  const auto auth = [&](const std::string& key) {
    return first_set({conf.get("fs.gs.auth." + key), conf.get("google.cloud.auth." + key)});
  };
  const std::string type = auth("type");
  if (!RE2::FullMatch(type, "|SERVICE_ACCOUNT_JSON_KEYFILE|UNAUTHENTICATED|APPLICATION_DEFAULT|COMPUTE_ENGINE")) {
    refuse_setting("fs.gs.auth.type=" + type, "use APPLICATION_DEFAULT, with GOOGLE_APPLICATION_CREDENTIALS");
  }
  const std::string file = auth("service.account.json.keyfile");
  if (std::string key = auth("service.account.private.key"); type.empty() && !key.empty()) {
    if (auth("service.account.email").empty()) {
      throw std::invalid_argument("fs.gs.auth.service.account.private.key needs service.account.email beside it");
    }
    RE2::GlobalReplace(&key, R"(\\n)", "\n");  // as it is when copied out of a JSON key
    cloud.keep_secret(key);
    const boost::json::object account{{"type", "service_account"},
                                      {"client_email", auth("service.account.email")},
                                      {"private_key_id", auth("service.account.private.key.id")},
                                      {"private_key", key},
                                      {"token_uri", conf.get("fs.gs.token.server.url")}};
    cloud.set_secret("SERVICE_ACCOUNT_CREDENTIALS", boost::json::serialize(account));
  } else if (type == "SERVICE_ACCOUNT_JSON_KEYFILE" || (type.empty() && !file.empty())) {
    if (file.empty()) throw std::invalid_argument("fs.gs.auth.type needs service.account.json.keyfile beside it");
    cloud.set("SERVICE_ACCOUNT_FILE", file);
  } else if (type == "UNAUTHENTICATED" || (type.empty() && is_true(auth("null.enable")))) {
    cloud.set("ANONYMOUS", "true");
  } else {
    if (!auth("service.account.email").empty()) refuse_key_store(conf);
    if (type == "COMPUTE_ENGINE") cloud.remote.environment["GOOGLE_APPLICATION_CREDENTIALS"] = "";
    cloud.set("ENV_AUTH", "true");  // which rclone 1.60 ignores, and does anyway
  }
}

constexpr std::string_view kAzurePublicCloud = "core.windows.net";

struct AzureAddress {
  explicit AzureAddress(const StoreUrl& url) {
    if (!RE2::FullMatch(url.authority, R"(([^@]+)@(\w+)\.(?:dfs|blob)\.([\w.-]+))", &container, &account, &suffix)) {
      throw std::invalid_argument(fmt::format("an Azure URL has the form {}://CONTAINER@ACCOUNT.{}.{}/PATH", url.scheme,
                                              url.scheme.starts_with("abfs") ? "dfs" : "blob", kAzurePublicCloud));
    }
  }

  std::string container;
  std::string account;
  std::string suffix;
};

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

void refuse_unsupported(const AzureSettings& azure) {
  const auto allow = [&](const std::string& key, const std::string& classes) {
    if (RE2::FullMatch(azure[key], R"(|org\.apache\.hadoop\.[\w.]+\.)" + classes)) return;
    refuse_setting("fs.azure." + key + "=" + azure[key], "give an account key, a SAS token or a client secret");
  };
  const std::string type = azure["account.auth.type"];
  if (type == "Custom") refuse_setting("fs.azure.account.auth.type=Custom", kUseOwnRemote);
  if (type == "SAS") allow("sas.token.provider.type", "FixedSASTokenProvider");
  if (type.empty() || type == "SharedKey") allow("account.keyprovider", "SimpleKeyProvider");
  if (type.empty() || type == "OAuth") {
    allow("account.oauth.provider.type", "(ClientCreds|Msi|WorkloadIdentity)TokenProvider");
  }
}

void set_azure_identity(CloudRemote& cloud, const AzureSettings& azure, const HadoopConf& conf) {
  const std::string client = azure["account.oauth2.client.id"];
  const std::string provider = azure["account.oauth.provider.type"];
  const std::string secret = azure["account.oauth2.client.secret"];
  if (contains(provider, "ClientCreds") || (provider.empty() && !secret.empty())) {
    if (secret.empty()) throw std::invalid_argument("fs.azure.account.oauth2.client.secret is not set");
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
  if (contains(provider, "Msi")) {
    cloud.set("USE_MSI", "true");
    return cloud.set("MSI_CLIENT_ID", client);
  }
  if (contains(provider, "WorkloadIdentity")) {
    const auto pass_on = [&](const char* variable, const std::string& value) {
      if (!value.empty()) cloud.remote.environment[variable] = value;
    };
    pass_on("AZURE_CLIENT_ID", client);
    pass_on("AZURE_TENANT_ID", azure["account.oauth2.msi.tenant"]);
    pass_on("AZURE_FEDERATED_TOKEN_FILE", azure["account.oauth2.token.file"]);
  } else {
    refuse_key_store(conf);
  }
  cloud.set("ENV_AUTH", "true");
  for (const char* name : {"AZURE_CLIENT_SECRET", "AZURE_PASSWORD"}) cloud.keep_secret(environment_value(name));
  cloud.needs_version(63, "Azure without an account key or a SAS token");
}

}  // namespace

void check_bucket(const StoreUrl& url) { check_bucket_name(url, url.authority, "bucket"); }

void check_container(const StoreUrl& url) { check_bucket_name(url, AzureAddress(url).container, "container"); }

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

RcloneRemote gcs_remote(const std::string& url, const HadoopConf& conf) {
  const StoreUrl parts = split_url(url);
  CloudRemote cloud(parts, "gcs", "bucket", parts.authority);
  refuse_unsupported_on_gcs(conf);
  if (const std::string root = conf.get("fs.gs.storage.root.url"); !root.empty()) {
    cloud.set("ENDPOINT", join_path(root, "storage/v1/"));
  }
  if (const std::string proxy = conf.get("fs.gs.proxy.address"); !proxy.empty()) {
    cloud.set_proxy("fs.gs.proxy.address", contains(proxy, "://") ? proxy : "http://" + proxy,
                    conf.get("fs.gs.proxy.username"), conf.get("fs.gs.proxy.password"));
  }
  set_gcs_credentials(cloud, conf);
  cloud.remote.files_appear_whole = true;
  return cloud.remote;
}

RcloneRemote azure_remote(const std::string& url, const HadoopConf& conf) {
  const StoreUrl parts = split_url(url);
  const auto [container, account, suffix] = AzureAddress(parts);
  CloudRemote cloud(parts, "azureblob", "container", container);
  cloud.remote.files_per_page = 5000;
  const AzureSettings azure(conf, account, suffix);
  refuse_unsupported(azure);
  std::string endpoint = fmt::format("https://{}.blob.{}", account, suffix);
  const std::string host = azure["abfs.endpoint"];
  if (!host.empty()) {
    const bool plain = !parts.scheme.ends_with("ss") && parts.scheme != "wasbs" &&
                       RE2::FullMatch(azure["always.use.https"], "(?i)false");
    const bool is_address = RE2::FullMatch(host, R"((localhost|[\d.]+)(:\d+)?)");
    endpoint = fmt::format("{}://{}{}", plain ? "http" : "https", host, is_address ? "/" + account : "");
    RE2::Replace(&endpoint, R"(\.dfs\.)", ".blob.");
  }

  // WASB has no such setting, and ABFS takes only the credentials of that type.
  const std::string type = parts.scheme.starts_with("abfs") ? azure["account.auth.type"] : "";
  std::string token =
      first_set({azure["sas.fixed.token." + container], azure["sas.fixed.token"], azure["sas." + container]});
  if (token.empty() && type == "SAS") throw std::invalid_argument("fs.azure.sas.fixed.token is not set");
  if (!token.empty() && (type.empty() || type == "SAS")) {
    token.erase(0, token.starts_with('?') ? 1 : 0);
    cloud.keep_secret(token);
    cloud.set("SAS_URL", fmt::format("{}/{}?{}", endpoint, container, token));
    return cloud.remote;
  }
  cloud.set("ACCOUNT", account);
  const bool is_emulator = account == "devstoreaccount1";
  if (is_emulator) cloud.set("USE_EMULATOR", "true");
  if (!host.empty() || suffix != kAzurePublicCloud) {
    cloud.set("ENDPOINT", endpoint);
    if (!is_emulator) cloud.needs_version(61, "an Azure endpoint outside the public cloud");
  }
  const std::string key = azure["account.auth.type"] == "OAuth" ? "" : azure["account.key"];
  cloud.set_secret("KEY", key);
  if (key.empty() && !is_emulator) set_azure_identity(cloud, azure, conf);
  return cloud.remote;
}

RcloneRemote configured_remote(const std::string& location) {
  const size_t colon = location.find(':');
  const std::string top = location.substr(0, colon + (location[colon + 1] == '/' ? 2 : 1));
  return {.top = top, .fs = top};
}

}  // namespace sparkwatch
