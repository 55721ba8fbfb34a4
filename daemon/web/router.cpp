#include "web/router.hpp"

#include <arpa/inet.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>

#include "model/hash.hpp"

namespace sparkwatch {
namespace {

// Of "host:port", "[::1]:port" or a URL, in lower case.
std::string host_of(std::string_view text) {
  if (const size_t scheme = text.find("://"); scheme != std::string_view::npos) text.remove_prefix(scheme + 3);
  std::string host(text.starts_with('[') ? text.substr(1, text.find(']') - 1)
                                         : text.substr(0, text.find_first_of(":/")));
  std::ranges::transform(host, host.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return host;
}

// Of a URL, without a final slash.
std::string path_of(std::string_view url) {
  url = url.substr(0, url.find_last_not_of('/') + 1);
  return std::string(url.substr(std::min(url.find('/', url.find("://") + 3), url.size())));
}

bool is_loopback_literal(const std::string& host) {
  in_addr address{};
  return host == "::1" || (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

std::string url_decoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    const char* digits = text.data() + at + 1;
    uint8_t byte = 0;
    if (text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at] == '+' ? ' ' : text[at];
    }
  }
  return decoded;
}

Request request_for(std::string_view target) {
  Request request;
  for (size_t mark = target.find('?'); mark != std::string_view::npos; mark = target.find('&')) {
    target.remove_prefix(mark + 1);
    const std::string_view pair = target.substr(0, target.find('&'));
    const std::string_view name = pair.substr(0, pair.find('='));
    if (!name.empty())
      request.query[url_decoded(name)] = url_decoded(pair.substr(std::min(name.size() + 1, pair.size())));
  }
  return request;
}

Response unless_unchanged(Response response, const RequestHead& head) {
  if (response.status != 200) return response;
  response.etag = fmt::format("\"{:016x}\"", stable_hash(response.body));
  // The header can be a list, and a proxy that compresses marks the tag as weak.
  if (head.if_none_match.find(response.etag) != std::string::npos) {
    response.status = 304;
    response.body.clear();
  }
  return response;
}

}  // namespace

Router::Router(std::vector<Route> routes, const ServerOptions& options, bool on_loopback)
    : routes_(std::move(routes)),
      on_loopback_(on_loopback),
      proxies_(options.trusted_proxies),
      own_hosts_{"localhost", host_of(options.listen.text())} {
  if (options.external_url.empty()) return;
  own_hosts_.push_back(host_of(options.external_url));
  prefix_ = path_of(options.external_url);
}

void Router::set_credentials(std::shared_ptr<Credentials> credentials) {
  const std::scoped_lock lock(mutex_);
  credentials_ = std::move(credentials);
}

std::shared_ptr<Credentials> Router::credentials() const {
  const std::scoped_lock lock(mutex_);
  return credentials_;
}

const Route* Router::route_for(const RequestHead& head) const {
  const std::string path = head.target.substr(0, head.target.find('?'));
  auto route = std::ranges::find(routes_, path, &Route::path);
  if (route == routes_.end() && path.starts_with(prefix_)) {
    route = std::ranges::find(routes_, path == prefix_ ? "/" : path.substr(prefix_.size()), &Route::path);
  }
  return route == routes_.end() ? nullptr : &*route;
}

bool Router::is_trusted(const RequestHead& head) const {
  const Route* route = route_for(head);
  return route != nullptr && route->access == Access::trusted;
}

std::optional<Response> Router::refusal(const RequestHead& head) const {
  // A web page can point its own name at 127.0.0.1 and so read from a local server, but it cannot forge this header.
  const std::string host = host_of(head.host);
  const bool own_host = is_loopback_literal(host) || std::ranges::find(own_hosts_, host) != own_hosts_.end();
  const bool from_proxy =
      std::ranges::any_of(proxies_, [&](const Network& proxy) { return proxy.contains(head.peer); });
  if (from_proxy && own_host) return std::nullopt;
  const auto users = credentials();
  if (!own_host && (on_loopback_ || (from_proxy && !users))) {
    return Response{.status = 403,
                    .body = "The Host header does not name this server. Behind a proxy, set --external-url.\n"};
  }
  if (users && !users->accept(head.authorization)) {
    return Response{.status = 401, .body = "A user name and password are needed.\n"};
  }
  if (users || on_loopback_) return std::nullopt;
  return Response{.status = 403,
                  .body = fmt::format("Only metrics and health checks are served to {}. The rest needs "
                                      "server.password_file, credentials_file or trusted_proxies.\n",
                                      head.peer)};
}

Response Router::answer(const RequestHead& head) const {
  const Route* route = route_for(head);
  if (route == nullptr) {
    Response missing{.status = 404, .body = "Not found. This server has:\n"};
    for (const Route& known : routes_) missing.body += "  " + known.path + "\n";
    return missing;
  }
  if (head.method != "GET" && head.method != "HEAD") return {.status = 405, .body = "Only GET and HEAD are allowed.\n"};
  try {
    if (route->access == Access::trusted) {
      if (auto refused = refusal(head)) return *std::move(refused);
    }
    return unless_unchanged(route->handler(request_for(head.target)), head);
  } catch (const std::exception& error) {
    spdlog::error("cannot answer a request for {}: {}", route->path, error.what());
    return {.status = 500, .body = "The request failed; the server's log says why.\n"};
  }
}

}  // namespace sparkwatch
