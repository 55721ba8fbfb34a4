#include "web/http_message.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>
#include <utility>

namespace sparkwatch {
namespace {

namespace http = boost::beast::http;

// Room for the cookies of a single-sign-on proxy.
constexpr uint32_t kLargestHead = 32 * 1024;
// Every connection can hold one before it has signed in.
constexpr uint64_t kLargestBody = uint64_t{256} * 1024;

Incoming rejected(int status, std::string reason) {
  return {.rejection = Response{.status = status, .body = std::move(reason)}};
}

}  // namespace

struct RequestReader::Parser : http::request_parser<http::string_body> {};

RequestReader::RequestReader() = default;
RequestReader::~RequestReader() = default;

std::optional<Incoming> RequestReader::next() {
  if (received_.empty()) return std::nullopt;
  if (!parser_) {
    const size_t end = received_.find("\r\n\r\n");
    if (std::min(end, received_.size()) > kLargestHead) return rejected(431, "The request's header is too large.\n");
    // Without the second test, a TLS greeting on a plain port would wait for the timeout.
    if (end == std::string::npos && std::isalpha(static_cast<unsigned char>(received_[0])) != 0) return std::nullopt;
    parser_ = std::make_unique<Parser>();
    parser_->header_limit(2 * kLargestHead);
    parser_->body_limit(kLargestBody);
  }
  boost::beast::error_code error;
  while (!error && !parser_->is_done() && !received_.empty()) {
    received_.erase(0, parser_->put(boost::asio::buffer(received_), error));
  }
  if (error == http::error::body_limit) return rejected(413, "The request's body is over 256 KiB.\n");
  // A chunk's header or the trailer is kept until it is whole, so it needs a limit too.
  if (error == http::error::need_more && parser_->is_header_done() && received_.size() <= kLargestHead) error = {};
  if (error) return rejected(400, "The request is not valid HTTP.\n");
  if (!parser_->is_done()) return std::nullopt;

  auto request = std::exchange(parser_, nullptr)->release();
  return Incoming{.raw = {.method = request.method_string(),
                          .target = request.target(),
                          .host = request[http::field::host],
                          .origin = request[http::field::origin],
                          .authorization = request[http::field::authorization],
                          .if_none_match = request[http::field::if_none_match],
                          .mcp_version = request["MCP-Protocol-Version"],
                          .body = std::move(request.body())},
                  .keep_alive = request.version() == 11 && request.keep_alive()};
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
  if (!response.allow.empty()) header.set(http::field::allow, response.allow);
  std::ostringstream bytes;
  bytes << header;
  return request.raw.method == "HEAD" ? bytes.str() : bytes.str() + response.body;
}

}  // namespace sparkwatch
