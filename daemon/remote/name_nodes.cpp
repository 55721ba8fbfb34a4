#include "remote/name_nodes.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <stdexcept>

#include "http/url.hpp"
#include "model/text.hpp"

namespace sparkwatch {
namespace {

struct HostPort {
  std::string host;
  std::string port;  // may be empty
};

HostPort host_and_port(const std::string& address) {
  const std::optional<Url> url = parse_url(contains(address, "://") ? address : "hdfs://" + address);
  if (!url) {
    throw std::invalid_argument(fmt::format("`{}` is not a NameNode's address, which is HOST or HOST:PORT", address));
  }
  return {url->host, url->port};
}

bool is_same_rpc_address(const HostPort& one, const HostPort& other) {
  const auto port = [](const HostPort& address) { return address.port.empty() ? "8020" : address.port; };
  return strcasecmp(one.host.c_str(), other.host.c_str()) == 0 && port(one) == port(other);
}

class NameNodeFinder {
 public:
  NameNodeFinder(const HadoopConf& conf, bool https) : conf_(conf), protocol_(https ? "https" : "http") {}

  // A service's keys end in ".SERVICE.NODE" if it has a standby, and in ".SERVICE" if not. Empty if it is no service.
  [[nodiscard]] std::vector<std::string> key_endings(const std::string& service) const {
    std::vector<std::string> endings;
    for (const std::string& node : conf_.get_list("dfs.ha.namenodes." + service)) {
      endings.push_back(fmt::format(".{}.{}", service, node));
    }
    const std::vector<std::string> services = conf_.get_list("dfs.nameservices");
    if (endings.empty() && std::ranges::count(services, service) > 0) endings.push_back("." + service);
    return endings;
  }

  // Those of the service that has a NameNode at this RPC address, since that one may be the standby by now.
  [[nodiscard]] std::vector<std::string> key_endings_around(const HostPort& rpc) const {
    for (const std::string& service : conf_.get_list("dfs.nameservices")) {
      std::vector<std::string> endings = key_endings(service);
      const auto is_it = [&](const std::string& ending) { return is_same_rpc_address(rpc_address(ending), rpc); };
      if (std::ranges::any_of(endings, is_it)) return endings;
    }
    return {};
  }

  [[nodiscard]] std::vector<std::string> urls_of_service(const std::vector<std::string>& endings) const {
    std::vector<std::string> urls;
    for (const std::string& ending : endings) {
      HostPort web = web_address(ending);
      if (web.host.empty() || web.host == "0.0.0.0" || web.host == "[::]") web.host = rpc_address(ending).host;
      if (web.host.empty()) {
        throw std::invalid_argument(fmt::format("Hadoop's settings have no {} with a host", web_key(ending)));
      }
      for (std::string& url : urls_of(web)) urls.push_back(std::move(url));
    }
    return urls;
  }

  // Without a port: Hadoop 3's usual one, and then Hadoop 2's.
  [[nodiscard]] std::vector<std::string> urls_of(const HostPort& web) const {
    const auto url = [&](std::string_view port) { return fmt::format("{}://{}:{}", protocol_, web.host, port); };
    if (!web.port.empty()) return {url(web.port)};
    if (protocol_ == "https") return {url("9871"), url("50470")};
    return {url("9870"), url("50070")};
  }

  [[nodiscard]] HostPort web_address(const std::string& ending) const {
    const std::string own = conf_.get(web_key(ending));
    if (!own.empty()) return host_and_port(own);
    return {.port = host_and_port(conf_.get(web_key(""))).port};
  }

 private:
  [[nodiscard]] std::string web_key(const std::string& ending) const {
    return fmt::format("dfs.namenode.{}-address{}", protocol_, ending);
  }
  [[nodiscard]] HostPort rpc_address(const std::string& ending) const {
    return host_and_port(conf_.get("dfs.namenode.rpc-address" + ending));
  }

  const HadoopConf& conf_;
  std::string_view protocol_;
};

StoreUrl default_name_node(const StoreUrl& url, const HadoopConf& conf) {
  StoreUrl home = split_url(conf.get("fs.defaultFS"));
  if (!home.scheme.ends_with("hdfs") || home.authority.empty()) {
    throw std::invalid_argument(fmt::format(
        "{0}:// names no NameNode, and fs.defaultFS {1}; set HADOOP_CONF_DIR to the folder with the cluster's "
        "core-site.xml and hdfs-site.xml, or write {0}://NAMENODE{2}",
        url.scheme, home.scheme.empty() ? "is not set" : "is not a cluster's HDFS", url.path));
  }
  return home;
}

}  // namespace

void check_name_node(const StoreUrl& url) { host_and_port(url.authority); }

std::vector<std::string> name_node_urls(const StoreUrl& url, const HadoopConf& conf) {
  const StoreUrl named = url.authority.empty() ? default_name_node(url, conf) : url;
  const std::string& wanted = url.scheme == "hdfs" ? named.scheme : url.scheme;
  const bool https_only = strcasecmp(conf.get("dfs.http.policy").c_str(), "HTTPS_ONLY") == 0;
  const NameNodeFinder finder(conf, wanted == "swebhdfs" || (wanted == "hdfs" && https_only));

  const HostPort address = host_and_port(named.authority);
  if (named.scheme != "hdfs" && !address.port.empty()) return finder.urls_of(address);
  std::vector<std::string> endings = finder.key_endings(address.host);
  if (endings.empty()) endings = finder.key_endings_around(address);
  if (!endings.empty()) return finder.urls_of_service(endings);
  return finder.urls_of({address.host, finder.web_address("").port});
}

}  // namespace sparkwatch
