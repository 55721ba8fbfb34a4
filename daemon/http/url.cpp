#include "http/url.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/grammar/ci_string.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "model/text.hpp"

namespace sparkwatch {

std::optional<Url> parse_url(std::string_view text) {
  // People type letters and brackets in a path as they are. Dots are escaped too, since Boost 1.81 takes the host
  // 10.0.0.1.example.com for an address and then fails.
  const boost::urls::grammar::lut_chars ascii([](char letter) { return static_cast<unsigned char>(letter) < 0x80; });
  const bool is_ipv6 = contains(text, "//[") || contains(text, "@[");
  std::string encoded = boost::urls::encode(text, is_ipv6 ? ascii - '%' : ascii - "%[].");
  boost::replace_all(encoded, "%25", "%");  // the text's own escapes must be valid as they stand
  const auto parsed = boost::urls::parse_uri(encoded);
  if (!parsed || (!is_ipv6 && parsed->host().find_first_of("[]") != std::string::npos)) return std::nullopt;
  // Boost 1.81 takes "host:name" for an empty port before a path, and lets a port overflow.
  const std::string port = parsed->port();
  if (parsed->has_port() && port != std::to_string(parsed->port_number())) return std::nullopt;
  if (parsed->has_authority() && !parsed->encoded_path().empty() && !parsed->is_path_absolute()) return std::nullopt;
  Url url{.scheme = parsed->scheme(),
          .host = parsed->host(),
          .port = port,
          .has_login = parsed->has_userinfo(),
          .has_query_or_fragment = parsed->has_query() || parsed->has_fragment()};
  std::ranges::transform(url.scheme, url.scheme.begin(), boost::urls::grammar::to_lower);
  return url;
}

std::string url_host(std::string_view url) { return parse_url(url).value_or(Url{}).host; }

std::string url_escaped(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::string url_escaped_path(std::string_view path) {
  return boost::urls::encode(path, boost::urls::unreserved_chars + '/');
}

}  // namespace sparkwatch
