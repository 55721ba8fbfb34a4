#pragma once

#include <functional>
#include <string>
#include <string_view>

// The Model Context Protocol's messages, without any I/O. It keeps no session, so any thread may call it.
namespace sparkwatch {

class Database;

namespace mcp {

using Question = std::function<std::string(Database&)>;
// Puts a question to the stored runs. The model is shown the message of whatever it throws.
using Asker = std::function<std::string(const Question&)>;

struct Reply {
  std::string json;  // on one line; empty if the message needs no reply
  bool is_malformed = false;
};

Reply reply_to(std::string_view message, const Asker& ask);

bool speaks_version(std::string_view version);

}  // namespace mcp
}  // namespace sparkwatch
