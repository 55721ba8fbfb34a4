#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <stdexcept>

#include "model/text.hpp"
#include "remote/cloud_remote.hpp"

namespace sparkwatch {
namespace {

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

}  // namespace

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

}  // namespace sparkwatch
