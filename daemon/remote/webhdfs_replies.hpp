#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "http/client.hpp"
#include "watcher/source.hpp"

// What WebHDFS says. A reply that is cut short or makes no sense throws HttpError.
namespace sparkwatch {

// The message holds no delegation token.
class HdfsRefusal : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    no_such_file,
    past_the_end,
    wants_kerberos,
    bad_token,
    not_active,   // a standby, or a NameNode that is starting
    not_webhdfs,  // or not in working order, so that another server may do better
    other,
  };

  HdfsRefusal(Kind of_kind, const std::string& message) : std::runtime_error(message), kind(of_kind) {}

  Kind kind;
};

// For a reply that is not the one hoped for.
HdfsRefusal read_refusal(HttpReply& reply);

FileStatus read_file_status(HttpReply& reply);
std::vector<FolderEntry> read_listing(HttpReply& reply);

}  // namespace sparkwatch
