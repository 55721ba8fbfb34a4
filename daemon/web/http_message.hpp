#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "web/router.hpp"

// HTTP/1.1 as bytes, without any I/O.
namespace sparkwatch {

struct Incoming {
  RequestHead head;
  bool keep_alive = false;
  std::optional<Response> rejection;  // for a request that is malformed or too large
};

// Takes one request off the front of `received`. Empty while more bytes are needed.
std::optional<Incoming> take_request(std::string& received);

std::string response_bytes(const Incoming& request, const Response& response);

}  // namespace sparkwatch
