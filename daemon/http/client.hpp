#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/units.hpp"

namespace sparkwatch {

// No whole reply came. The message may name the host, but never the rest of the URL or a credential.
class HttpError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class HttpReplyTooLarge : public HttpError {
 public:
  using HttpError::HttpError;
};

// Empty fields are unused.
struct HttpRequest {
  std::string url;                   // http or https. Loopback is never reached through a proxy
  std::string json;                  // makes it a POST
  std::vector<std::string> headers;  // "Range: bytes=0-99"
  std::string username;              // with password
  std::string password;
  std::string ca_file;    // instead of the system's authorities
  std::string cert_file;  // with key_file
  std::string key_file;
  int64_t timeout_ms = 0;             // for the whole exchange, the time between reads included
  int64_t stall_ms = 30 * kSecondMs;  // the longest wait for a connection, or for the next byte
};

class HttpConnections;
class HttpTransfer;

// A reply whose headers have come. The body is fetched only as it is read, by one thread at a time. Dropping a reply
// before its end closes the connection.
class HttpReply {
 public:
  explicit HttpReply(std::unique_ptr<HttpTransfer> transfer);
  HttpReply(HttpReply&& other) noexcept;
  HttpReply& operator=(HttpReply&& other) noexcept;
  ~HttpReply();

  [[nodiscard]] int status() const;
  // Every value that the header has.
  [[nodiscard]] std::vector<std::string> header(const char* name) const;

  // Fills `into` as far as the body goes. Throws HttpError if the body is cut short before that.
  size_t read(std::span<char> into);
  // The rest of the body. Throws HttpError if that is cut short, and HttpReplyTooLarge past `most_bytes`.
  std::string body(size_t most_bytes);

 private:
  std::unique_ptr<HttpTransfer> transfer_;
};

// Keeps connections alive between requests, and follows no redirect. Any thread may use it, and a reply may outlive it.
class HttpClient {
 public:
  HttpClient();

  // Any status is a reply. Throws HttpError.
  HttpReply send(const HttpRequest& request);
  // Makes every request and read, now and later, fail at once.
  void interrupt();

 private:
  std::shared_ptr<HttpConnections> connections_;
};

}  // namespace sparkwatch
