#include <fmt/format.h>
#include <re2/re2.h>

#include <stdexcept>

#include "model/text.hpp"
#include "remote/cloud_remote.hpp"

namespace sparkwatch {
namespace {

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

void check_container(const StoreUrl& url) { check_bucket_name(url, AzureAddress(url).container, "container"); }

RcloneRemote azure_remote(const std::string& url, const HadoopConf& conf) {
  const StoreUrl parts = split_url(url);
  const auto [container, account, suffix] = AzureAddress(parts);
  CloudRemote cloud(parts, "azureblob", "container", container);
  cloud.remote.files_per_page = 5000;
  const AzureSettings azure(conf, account, suffix);
  refuse_unsupported(azure);
  std::string endpoint = fmt::format("https://{}.blob.{}", account, suffix);
  std::string host = azure["abfs.endpoint"];
  if (!host.empty()) {
    // Hadoop takes only a host here, but people write a URL, as they do for S3.
    const bool plain = host.starts_with("http://") ||
                       (!host.starts_with("https://") && !parts.scheme.ends_with("ss") && parts.scheme != "wasbs" &&
                        RE2::FullMatch(azure["always.use.https"], "(?i)false"));
    RE2::GlobalReplace(&host, "^https?://|/+$", "");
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

}  // namespace sparkwatch
