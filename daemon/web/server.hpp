#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "web/network.hpp"

namespace sparkwatch {

struct ListenAddress {
  std::string host = "127.0.0.1";
  uint16_t port = 18090;  // 0 lets the system choose

  // "HOST:PORT", "[::1]:PORT", or ":PORT" for every interface.
  static std::optional<ListenAddress> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  bool operator==(const ListenAddress&) const = default;
};

struct ServerOptions {
  ListenAddress listen;
  std::string tls_certificate_file;
  std::string tls_key_file;
  std::string credentials_file;          // `user:hash` lines, as `htpasswd -B` writes them
  std::string password_file;             // of the user `sparkwatch`; generated if it is missing
  std::vector<Network> trusted_proxies;  // they sign users in, so their requests need no password
  std::string external_url;              // where a proxy serves us: its host is no foreign Host header
  std::chrono::milliseconds timeout = std::chrono::seconds(30);  // to send a request, and to take a response
  int64_t max_connections = 256;

  bool operator==(const ServerOptions&) const = default;
};

struct Request {
  std::map<std::string, std::string, std::less<>> query;  // decoded
  std::string method = "GET";
  std::string body;         // at most 256 KiB
  std::string mcp_version;  // the MCP-Protocol-Version header
};

struct Response {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::string content_security_policy = "default-src 'none'";
  // The server sets these.
  std::string etag;
  std::string allow;
};

enum class Access : uint8_t {
  everyone,
  // Served to a trusted proxy. Others need a password, or if there is none, a server on a loopback address.
  trusted,
};

// Answers GET and HEAD for one exact path, with or without the path of `external_url` before it. Handlers run side
// by side; an exception becomes a 500. Those for `everyone` have a thread of their own, so that a slow query
// never holds up a scrape.
struct Route {
  std::string path;
  Access access = Access::trusted;
  std::function<Response(const Request&)> handler;
  bool accepts_post = false;  // as well, but not from another site's page
};

// Serves on threads of its own from construction until destruction, which waits for running handlers.
class Server {
 public:
  // Throws std::runtime_error, with a message for the user, if the address or one of the files is unusable.
  Server(const ServerOptions& options, std::vector<Route> routes);
  ~Server();

  // "http://127.0.0.1:18090", with the port that was bound.
  [[nodiscard]] std::string url() const;
  // Whether `trusted` routes are served at all.
  [[nodiscard]] bool serves_trusted_routes() const;

  // Reads the certificate, key and password files again. Throws like the constructor, and then keeps the old ones.
  void reload();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

// Throws as Server would if the certificate, key or a file of passwords is unusable. It generates nothing.
void check_server_files(const ServerOptions& options);

}  // namespace sparkwatch
