#include "web/http_message.hpp"

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>

namespace sparkwatch {
namespace {

namespace http = boost::beast::http;

// Room for the cookies of a single-sign-on proxy.
constexpr uint32_t kLargestHead = 32 * 1024;

Incoming rejected(int status, std::string reason) {
  return {.rejection = Response{.status = status, .body = std::move(reason)}};
}

}  // namespace

std::optional<Incoming> take_request(std::string& received) {
  const size_t end = received.find("\r\n\r\n");
  if (std::min(end, received.size()) > kLargestHead) return rejected(431, "The request's header is too large.\n");
  // Without the second test, a TLS greeting on a plain port would wait for the timeout.
  if (end == std::string::npos && (received.empty() || std::isalpha(static_cast<unsigned char>(received[0])) != 0)) {
    return std::nullopt;
  }
  http::request_parser<http::empty_body> parser;
  parser.header_limit(2 * kLargestHead);
  boost::beast::error_code error;
  received.erase(0, parser.put(boost::asio::buffer(received), error));
  if (error == http::error::body_limit) return rejected(413, "No request here takes a body.\n");
  if (error || !parser.is_header_done()) return rejected(400, "The request is not valid HTTP.\n");

  const auto& request = parser.get();
  // A body is never read, so nothing after one can be taken for a request.
  return Incoming{.head = {.method = request.method_string(),
                           .target = request.target(),
                           .host = request[http::field::host],
                           .authorization = request[http::field::authorization],
                           .if_none_match = request[http::field::if_none_match]},
                  .keep_alive = request.version() == 11 && request.keep_alive() && parser.is_done()};
}

std::string response_bytes(const Incoming& request, const Response& response) {
  http::response_header<> header;
  header.result(static_cast<unsigned>(response.status));
  header.set(http::field::content_type, response.content_type);
  if (response.status != 304) header.set(http::field::content_length, std::to_string(response.body.size()));
  header.set(http::field::cache_control, "no-store");
  header.set("X-Content-Type-Options", "nosniff");
  header.set("Content-Security-Policy", response.content_security_policy + "; frame-ancestors 'none'");
  header.set("Referrer-Policy", "no-referrer");
  if (!response.etag.empty()) header.set(http::field::etag, response.etag);
  if (!request.keep_alive) header.set(http::field::connection, "close");
  if (response.status == 401) header.set(http::field::www_authenticate, R"(Basic realm="sparkwatch", charset="UTF-8")");
  if (response.status == 405) header.set(http::field::allow, "GET, HEAD");
  std::ostringstream bytes;
  bytes << header;
  return request.head.method == "HEAD" ? bytes.str() : bytes.str() + response.body;
}

}  // namespace sparkwatch
