#pragma once

#include <memory>
#include <optional>
#include <string>

#include "web/router.hpp"

// HTTP/1.1 as bytes, without any I/O.
namespace sparkwatch {

struct Incoming {
  RawRequest raw;
  bool keep_alive = false;
  std::optional<Response> rejection;  // for a request that is malformed or too large
};

// Turns the bytes of one connection into requests.
class RequestReader {
 public:
  RequestReader();
  ~RequestReader();

  void add(const char* bytes, size_t count) { received_.append(bytes, count); }
  // Empty while more bytes are needed.
  std::optional<Incoming> next();

 private:
  struct Parser;
  std::string received_;
  std::unique_ptr<Parser> parser_;  // from a request's whole header until the end of its body
};

std::string response_bytes(const Incoming& request, const Response& response);

}  // namespace sparkwatch
