#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "web/credentials.hpp"
#include "web/server.hpp"

namespace sparkwatch {

// What matters of a request as it came off the wire.
struct RawRequest {
  std::string method;
  std::string target;
  std::string host;
  std::string origin;
  std::string authorization;
  std::string if_none_match;
  std::string mcp_version;
  std::string body;
  std::string peer;  // its IP address
};

// Decides who may have what, and calls the handlers. Any thread may use it.
class Router {
 public:
  Router(std::vector<Route> routes, const ServerOptions& options, bool on_loopback);

  void set_credentials(std::shared_ptr<Credentials> credentials);
  [[nodiscard]] bool serves_trusted_routes() const {
    return on_loopback_ || !proxies_.empty() || credentials() != nullptr;
  }

  // Whether answering may take a password hash or a slow handler.
  [[nodiscard]] bool is_trusted(const RawRequest& raw) const;
  [[nodiscard]] Response answer(const RawRequest& raw) const;

 private:
  [[nodiscard]] const Route* route_for(const std::string& path) const;
  [[nodiscard]] bool is_own_host(const std::string& host) const;
  [[nodiscard]] std::optional<Response> refusal(const RawRequest& raw) const;
  [[nodiscard]] std::shared_ptr<Credentials> credentials() const;

  std::vector<Route> routes_;
  bool on_loopback_;
  std::vector<Network> proxies_;
  std::vector<std::string> own_hosts_;
  std::string prefix_;  // a proxy may or may not take it off
  mutable std::mutex mutex_;
  std::shared_ptr<Credentials> credentials_;
};

}  // namespace sparkwatch
