#include "web/router.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/url.hpp>
#include <cctype>

#include "model/hash.hpp"

namespace sparkwatch {
namespace {

// Browsers and curl send some bytes as they are that a URL must escape, such as `|` or those of an `é`.
std::string escaped(std::string_view url) {
  constexpr auto kAllowed = boost::urls::pchars + boost::urls::grammar::lut_chars("/?%");
  const size_t ipv6_end = url.find("://[") == url.find(':') && !url.starts_with('/') ? url.find(']') + 1 : 0;
  std::string text(url.substr(0, ipv6_end));
  for (const char byte : url.substr(ipv6_end)) {
    text += kAllowed(byte) ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  }
  return text;
}

// Empty if it is malformed.
boost::urls::url parsed(std::string_view url) {
  std::string text = escaped(url);
  // Boost 1.81 ends the host `10.0.0.1.example.com` after its digits, unless one of them is escaped.
  const size_t host = text.find("://") + 3;
  if (!text.starts_with('/') && host < text.size() && std::isdigit(text[host]) != 0) text.insert(host, "%3");
  const auto view = text.starts_with('/') ? boost::urls::parse_origin_form(text) : boost::urls::parse_uri(text);
  return view ? boost::urls::url(*view) : boost::urls::url();
}

std::string host_of(std::string_view url) {
  std::string host = parsed(url).host_address();
  std::ranges::transform(host, host.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return host;
}

bool is_loopback_literal(const std::string& host) {
  return host == "::1" || (host.starts_with("127.") && boost::urls::parse_ipv4_address(host).has_value());
}

Response unless_unchanged(Response response, const RawRequest& raw) {
  if (response.status != 200 || raw.method == "POST") return response;
  response.etag = fmt::format("\"{:016x}\"", stable_hash(response.body));
  // The header can be a list, and a proxy that compresses marks the tag as weak.
  if (raw.if_none_match.find(response.etag) != std::string::npos) {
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
      own_hosts_{"localhost", host_of("http://" + options.listen.text())} {
  if (options.external_url.empty()) return;
  own_hosts_.push_back(host_of(options.external_url));
  prefix_ = parsed(options.external_url).path();
  prefix_.erase(prefix_.find_last_not_of('/') + 1);
}

void Router::set_credentials(std::shared_ptr<Credentials> credentials) {
  const std::scoped_lock lock(mutex_);
  credentials_ = std::move(credentials);
}

std::shared_ptr<Credentials> Router::credentials() const {
  const std::scoped_lock lock(mutex_);
  return credentials_;
}

const Route* Router::route_for(const std::string& path) const {
  auto route = std::ranges::find(routes_, path, &Route::path);
  if (route == routes_.end() && path.starts_with(prefix_)) {
    route = std::ranges::find(routes_, path == prefix_ ? "/" : path.substr(prefix_.size()), &Route::path);
  }
  return route == routes_.end() ? nullptr : &*route;
}

bool Router::is_trusted(const RawRequest& raw) const {
  const Route* route = route_for(parsed(raw.target).path());
  return route != nullptr && route->access == Access::trusted;
}

bool Router::is_own_host(const std::string& host) const {
  return is_loopback_literal(host) || (!host.empty() && std::ranges::find(own_hosts_, host) != own_hosts_.end());
}

std::optional<Response> Router::refusal(const RawRequest& raw) const {
  // A web page can point its own name at 127.0.0.1 and so read from a local server, but it cannot forge this header.
  const bool own_host = is_own_host(host_of("http://" + raw.host));
  const bool from_proxy = std::ranges::any_of(proxies_, [&](const Network& proxy) { return proxy.contains(raw.peer); });
  if (from_proxy && own_host) return std::nullopt;
  const auto users = credentials();
  if (!own_host && (on_loopback_ || (from_proxy && !users))) {
    return Response{
        .status = 403,
        .body =
            "The Host header does not name this server. Behind a proxy, set --external-url or server.external_url.\n"};
  }
  if (users && !users->accept(raw.authorization)) {
    return Response{.status = 401, .body = "A user name and password are needed.\n"};
  }
  if (users || on_loopback_) return std::nullopt;
  return Response{.status = 403,
                  .body = fmt::format("Only metrics and health checks are served to {}. The rest needs "
                                      "server.password_file, credentials_file or trusted_proxies.\n",
                                      raw.peer)};
}

Response Router::answer(const RawRequest& raw) const {
  boost::urls::url target = parsed(raw.target);
  if (target.empty()) return {.status = 400, .body = "The path or the query is not valid. Write a % as %25.\n"};
  const Route* route = route_for(target.path());
  if (route == nullptr) {
    Response missing{.status = 404, .body = "Not found. This server has:\n"};
    for (const Route& known : routes_) missing.body += "  " + known.path + "\n";
    return missing;
  }
  const bool posts = raw.method == "POST" && route->accepts_post;
  if (raw.method != "GET" && raw.method != "HEAD" && !posts) {
    const std::string allowed = route->accepts_post ? "GET, HEAD, POST" : "GET, HEAD";
    return {.status = 405, .body = "The methods allowed here are " + allowed + ".\n", .allow = allowed};
  }
  // Any site's page can have a browser post here, with the user's password.
  if (posts && !raw.origin.empty() && !is_own_host(host_of(raw.origin))) {
    return {.status = 403, .body = "The Origin header does not name this server.\n"};
  }
  try {
    if (route->access == Access::trusted) {
      if (auto refused = refusal(raw)) return *std::move(refused);
    }
    Request request{.method = raw.method, .body = raw.body, .mcp_version = raw.mcp_version};
    for (const auto& parameter : target.params()) {
      if (!parameter.key.empty()) request.query[parameter.key] = parameter.value;
    }
    return unless_unchanged(route->handler(request), raw);
  } catch (const std::exception& error) {
    spdlog::error("cannot answer a request for {}: {}", route->path, error.what());
    return {.status = 500, .body = "The request failed; the server's log says why.\n"};
  }
}

}  // namespace sparkwatch
