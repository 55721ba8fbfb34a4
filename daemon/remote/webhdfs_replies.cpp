#include "remote/webhdfs_replies.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <simdjson.h>

#include <algorithm>

#include "model/hash.hpp"
#include "model/text.hpp"

namespace sparkwatch {
namespace {

using RefusalKind = HdfsRefusal::Kind;

constexpr size_t kLargestListing = 512 * kMiB;  // twice a directory that is at HDFS's own limit of a million entries

// Without the stack trace, or any token in a URL that it quotes.
std::string safe_to_show(std::string_view message) {
  constexpr size_t kLongest = 400;
  static const RE2 kToken(R"((?i)(?:delegation|token)(?:=|%3D)[^&\s]*|[\w-]{80,})", RE2::Latin1);
  std::string line(message.substr(0, message.find('\n')));
  RE2::GlobalReplace(&line, kToken, "(token)");
  return line.substr(0, kLongest);
}

HdfsRefusal remote_exception(std::string_view name, std::string_view message) {
  // When a token is checked, the real cause comes wrapped in a SecurityException.
  const auto is = [&](std::string_view cause) {
    return name == cause || (name == "SecurityException" && contains(message, cause));
  };
  if (is("FileNotFoundException")) return {RefusalKind::no_such_file, "No such file or directory"};
  if (is("StandbyException") || is("ObserverRetryOnActiveException")) return {RefusalKind::not_active, "a standby"};
  const std::string shown = safe_to_show(message.empty() ? name : message);
  if (is("RetriableException") || is("SafeModeException")) return {RefusalKind::not_active, "not ready: " + shown};
  if (is("InvalidToken")) return {RefusalKind::bad_token, "the delegation token was refused: " + shown};
  if (is("EOFException") && contains(message, "seek")) return {RefusalKind::past_the_end, shown};
  if (is("AccessControlException")) {
    return {RefusalKind::other, shown + "; this user needs to be in the group that owns the logs"};
  }
  return {RefusalKind::other, shown};
}

// The page itself is not shown, since it can quote the request.
HdfsRefusal error_page(const HttpReply& reply, std::string_view page) {
  const auto is_negotiate = [](const std::string& scheme) { return scheme.starts_with("Negotiate"); };
  const int status = reply.status();
  if (status == 401 && std::ranges::any_of(reply.header("WWW-Authenticate"), is_negotiate)) {
    return {RefusalKind::wants_kerberos, "it did not accept the Kerberos ticket"};
  }
  static const RE2 kGssFailure(R"(GSSException: ([^<\n]*))", RE2::Latin1);
  std::string message = fmt::format("it answered HTTP {}, and not as WebHDFS does", status);
  if (std::string cause; RE2::PartialMatch({page.data(), page.size()}, kGssFailure, &cause)) {
    message = "it did not accept the Kerberos ticket: " + safe_to_show(cause);
  } else if (contains(page, "Hadoop IPC port")) {
    message = "that is an RPC port; use hdfs:// with it, or give the port of the NameNode's web page";
  } else if (status == 401) {
    message = "it answered HTTP 401, and offers no Kerberos; set HADOOP_USER_NAME";
  }
  return {RefusalKind::not_webhdfs, message};
}

FolderEntry entry_of(simdjson::dom::element json) {
  constexpr int64_t kLatestMs = std::numeric_limits<int64_t>::max() / 1'000'000;
  const FileStatus status{.is_folder = std::string_view(json["type"]) == "DIRECTORY",
                          .size = std::max<int64_t>(json["length"], 0),
                          .modified_ns = std::clamp<int64_t>(json["modificationTime"], 0, kLatestMs) * 1'000'000};
  int64_t file_id = 0;
  std::ignore = json["fileId"].get(file_id);  // a gateway may leave it out
  return {.name = std::string(std::string_view(json["pathSuffix"])),
          .is_folder = status.is_folder,
          .version = stable_hash(fmt::format("{} {} {}", file_id, status.size, status.modified_ns)),
          .status = status};
}

template <typename Reader>
auto read_json(HttpReply& reply, size_t most_bytes, Reader read) {
  simdjson::dom::parser parser;
  try {
    return read(parser.parse(reply.body(most_bytes)));
  } catch (const simdjson::simdjson_error&) {
    throw HttpError("its reply is cut short, or is not what WebHDFS sends");
  }
}

}  // namespace

HdfsRefusal read_refusal(HttpReply& reply) {
  const std::string body = reply.body(kMiB);
  simdjson::dom::parser parser;
  auto exception = parser.parse(body)["RemoteException"];
  std::string_view name;
  if (exception["exception"].get(name) != simdjson::SUCCESS) return error_page(reply, body);
  std::string_view message;
  std::ignore = exception["message"].get(message);  // it may be null
  return remote_exception(name, message);
}

FileStatus read_file_status(HttpReply& reply) {
  return read_json(reply, kMiB, [](simdjson::dom::element json) { return *entry_of(json["FileStatus"]).status; });
}

std::vector<FolderEntry> read_listing(HttpReply& reply) {
  return read_json(reply, kLargestListing, [](simdjson::dom::element json) {
    std::vector<FolderEntry> entries;
    for (const simdjson::dom::element each : json["FileStatuses"]["FileStatus"].get_array()) {
      FolderEntry entry = entry_of(each);
      // A file lists itself with no name, and `hdfs dfs -put` renames its copy once that is whole.
      if (!entry.name.empty() && !entry.name.ends_with("._COPYING_")) entries.push_back(std::move(entry));
    }
    return entries;
  });
}

}  // namespace sparkwatch
