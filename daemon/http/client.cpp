#include "http/client.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "http/transfer.hpp"

namespace sparkwatch {

HttpReply::HttpReply(std::unique_ptr<HttpTransfer> transfer) : transfer_(std::move(transfer)) {}
HttpReply::HttpReply(HttpReply&& other) noexcept = default;
HttpReply& HttpReply::operator=(HttpReply&& other) noexcept = default;
HttpReply::~HttpReply() = default;

int HttpReply::status() const { return transfer_->status(); }

std::vector<std::string> HttpReply::header(const char* name) const { return transfer_->header(name); }

size_t HttpReply::read(std::span<char> into) { return transfer_->read(into); }

std::string HttpReply::body(size_t most_bytes) {
  std::string bytes;
  size_t filled = 0;
  while (filled == bytes.size()) {
    if (filled > most_bytes) throw HttpReplyTooLarge(fmt::format("the reply is larger than {} bytes", most_bytes));
    bytes.resize(std::min(2 * filled + 4096, most_bytes + 1));
    filled += read(std::span(bytes).subspan(filled));
  }
  bytes.resize(filled);
  return bytes;
}

HttpClient::HttpClient() : connections_(std::make_shared<HttpConnections>()) {}

HttpReply HttpClient::send(const HttpRequest& request) {
  auto transfer = std::make_unique<HttpTransfer>(connections_, request);
  transfer->await_headers();
  return HttpReply(std::move(transfer));
}

void HttpClient::interrupt() { connections_->interrupt(); }

}  // namespace sparkwatch
