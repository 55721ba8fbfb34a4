#include "remote/webhdfs_client.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "http/url.hpp"
#include "model/text.hpp"
#include "remote/name_nodes.hpp"

namespace sparkwatch {
namespace {

using Refused = HdfsRefusal::Kind;

int64_t read_timeout_ms(const HadoopConf& conf) {
  const std::optional<int64_t> ms = parse_duration_ms(conf.get("dfs.webhdfs.socket.read-timeout"), 1);
  return ms.value_or(0) > 0 ? *ms : HttpRequest().stall_ms;
}

// One attempt is made each second.
std::chrono::seconds failover_timeout(const HadoopConf& conf) {
  int attempts = 0;
  const bool is_set = RE2::FullMatch(conf.get("dfs.http.client.failover.max.attempts"), R"((\d+))", &attempts);
  return std::chrono::seconds(is_set ? attempts : 15);
}

std::string with_advice(const std::string& failure) {
  if (contains(failure, "certificate problem")) return failure + "; name its authority in SSL_CERT_FILE";
  if (contains(failure, "resolve host")) return failure + "; if that is a name service, check HADOOP_CONF_DIR";
  return failure;
}

// Says a reason that they share once.
std::string each_failure(const std::vector<std::string>& name_nodes, const std::vector<std::string>& reasons) {
  if (std::ranges::count(reasons, reasons.front()) == std::ssize(reasons)) {
    return fmt::format("NameNode {}: {}", fmt::join(name_nodes, " and "), reasons.front());
  }
  std::string text;
  for (size_t node = 0; node < reasons.size(); ++node) {
    text += fmt::format("{}NameNode {}: {}", node == 0 ? "" : "; ", name_nodes[node], reasons[node]);
  }
  return text;
}

}  // namespace

WebHdfsClient::WebHdfsClient(const StoreUrl& url, const HadoopConf& conf, const StoreSettings& settings)
    : name_nodes_(name_node_urls(url, conf)),
      user_(hadoop_user_name()),
      ca_file_(environment_value("SSL_CERT_FILE")),
      stall_ms_(read_timeout_ms(conf)),
      failover_timeout_(failover_timeout(conf)),
      kerberos_(settings) {}

FileStatus WebHdfsClient::status(const std::string& path) {
  ++statuses_;
  FileStatus status;
  ask_active(path, "op=GETFILESTATUS", [&](HttpReply& reply) { status = read_file_status(reply); });
  return status;
}

std::vector<FolderEntry> WebHdfsClient::list(const std::string& path) {
  ++lists_;
  std::vector<FolderEntry> entries;
  ask_active(path, "op=LISTSTATUS", [&](HttpReply& reply) { entries = read_listing(reply); });
  return entries;
}

HttpReply WebHdfsClient::open(const std::string& path, int64_t offset) {
  std::string failed_host;
  try {
    return open_on_data_node(path, offset, failed_host);
  } catch (const HdfsRefusal& first) {
    if (first.kind == Refused::bad_token) {
      keep_token("");
      return open_on_data_node(path, offset, failed_host);
    }
    // The NameNode goes on recommending a dead DataNode for minutes.
    if (failed_host.empty()) throw;
    try {
      return open_on_data_node(path, offset, failed_host);
    } catch (const HdfsRefusal& second) {
      if (second.kind == Refused::no_such_file || second.kind == Refused::past_the_end) throw;
      throw HdfsRefusal(first.kind, first.what());
    }
  }
}

// The NameNode refuses an offset past the length that it knows, which for an open file is short of the data. The
// DataNode does not, so the offset is given only to that.
HttpReply WebHdfsClient::open_on_data_node(const std::string& path, int64_t offset, std::string& failed_host) {
  ++reads_;
  const int64_t asked_offset = serves_data_itself_ ? offset : 0;
  std::string query = fmt::format("op=OPEN&offset={}", asked_offset);
  if (!failed_host.empty()) query += "&excludedatanodes=" + url_escaped(failed_host);
  std::optional<HttpReply> data;
  std::string url;
  ask_active(path, query, [&](HttpReply& reply) {
    if (reply.status() == 200) {
      data = std::move(reply);
    } else if (const std::vector<std::string> locations = reply.header("Location"); !locations.empty()) {
      url = locations.front();
    }
  });
  if (data) {
    serves_data_itself_ = true;
    return asked_offset == offset ? std::move(*data) : open_on_data_node(path, offset, failed_host);
  }

  static const RE2 kOffset(R"(([?&])offset=\d+)");
  static const RE2 kDelegation(R"([?&]delegation=([^&#]+))");
  const std::string host = url_host(url);
  if (host.empty() || !RE2::Replace(&url, kOffset, fmt::format(R"(\1offset={})", offset))) {
    throw HdfsRefusal(Refused::other, "the NameNode's redirect does not lead to a DataNode");
  }
  if (name_nodes_.front().starts_with("https:") && !url.starts_with("https:")) {
    throw HdfsRefusal(Refused::other, fmt::format("the NameNode redirects to DataNode {} without TLS", host));
  }
  if (std::string token; RE2::PartialMatch(url, kDelegation, &token)) keep_token(std::move(token));
  try {
    HttpReply reply = http_.send(request_for(url));
    if (reply.status() == 200) return reply;
    throw read_refusal(reply);
  } catch (const std::runtime_error& error) {
    const auto* refusal = dynamic_cast<const HdfsRefusal*>(&error);
    const Refused kind = refusal != nullptr ? refusal->kind : Refused::other;
    if (kind == Refused::no_such_file || kind == Refused::past_the_end) throw;
    if (kind != Refused::bad_token) failed_host = host;
    throw HdfsRefusal(kind, fmt::format("DataNode {}: {}", host, error.what()));
  }
}

void WebHdfsClient::ask_active(const std::string& path, const std::string& query, const OnReply& on_reply) {
  const std::string resource = fmt::format("/webhdfs/v1{}?{}", path.empty() ? "/" : url_escaped_path(path), query);
  for (;;) {
    std::vector<std::string> reasons(name_nodes_.size());
    bool one_may_take_over = false;
    for (size_t first = active_, tried = 0; tried < name_nodes_.size(); ++tried) {
      const size_t node = (first + tried) % name_nodes_.size();
      const auto note_active = [&] {
        const std::scoped_lock lock(mutex_);
        active_ = node;
        none_active_since_.reset();
      };
      try {
        HttpReply reply = ask(name_nodes_[node] + resource);
        on_reply(reply);
        return note_active();
      } catch (const HdfsRefusal& refusal) {
        const bool is_about_this_node = refusal.kind == Refused::not_active || refusal.kind == Refused::not_webhdfs ||
                                        refusal.kind == Refused::wants_kerberos;
        if (!is_about_this_node) {
          note_active();
          throw;
        }
        one_may_take_over |= refusal.kind == Refused::not_active;
        reasons[node] = refusal.what();
      } catch (const std::runtime_error& error) {
        reasons[node] = with_advice(error.what());
      }
    }
    if (!one_may_take_over || !wait_for_failover()) {
      throw HdfsRefusal(Refused::other, each_failure(name_nodes_, reasons));
    }
  }
}

// A cluster that stays without an active NameNode is waited for once, and not by every request.
bool WebHdfsClient::wait_for_failover() {
  std::unique_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (!none_active_since_) none_active_since_ = now;
  return now - *none_active_since_ < failover_timeout_ &&
         !interruption_.wait_for(lock, std::chrono::seconds(1), [&] { return interrupted_; });
}

// A token, then Kerberos, or a user name until the server shows that it wants more.
HttpReply WebHdfsClient::ask(const std::string& url) {
  for (bool may_use_token = true;; may_use_token = false) {
    std::unique_lock lock(mutex_);
    const std::string token = may_use_token ? token_ : "";
    lock.unlock();
    const bool uses_kerberos = token.empty() && wants_kerberos_;
    HttpRequest request = request_for(url);
    if (!token.empty()) {
      request.url += "&delegation=" + token;
    } else if (uses_kerberos) {
      request.headers.push_back(kerberos_.authorization(url_host(url)));
    } else if (!user_.empty()) {
      request.url += "&user.name=" + url_escaped(user_);
    }
    HttpReply reply = http_.send(request);
    if (reply.status() == 200 || reply.status() == 307) return reply;

    const HdfsRefusal refusal = read_refusal(reply);
    const bool is_about_login = refusal.kind == Refused::bad_token || refusal.kind == Refused::wants_kerberos ||
                                (!token.empty() && refusal.kind == Refused::not_webhdfs);
    if (!is_about_login || uses_kerberos) throw HdfsRefusal(refusal);
    if (!token.empty()) keep_token("");
    wants_kerberos_ = true;
  }
}

void WebHdfsClient::keep_token(std::string token) {
  const std::scoped_lock lock(mutex_);
  token_ = std::move(token);
}

HttpRequest WebHdfsClient::request_for(std::string url) const {
  return {.url = std::move(url), .ca_file = ca_file_, .stall_ms = stall_ms_};
}

void WebHdfsClient::interrupt() {
  http_.interrupt();
  const std::scoped_lock lock(mutex_);
  interrupted_ = true;
  interruption_.notify_all();
}

}  // namespace sparkwatch
