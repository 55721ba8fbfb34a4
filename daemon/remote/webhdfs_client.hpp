#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "http/client.hpp"
#include "remote/hadoop_conf.hpp"
#include "remote/kerberos.hpp"
#include "remote/location.hpp"
#include "remote/webhdfs_replies.hpp"

namespace sparkwatch {

// Requests to one cluster: it finds the active NameNode, logs in, and follows it to a DataNode. Any thread may use it.
// Paths are HDFS's own. Requests throw HdfsRefusal.
class WebHdfsClient {
 public:
  WebHdfsClient(const StoreUrl& url, const HadoopConf& conf, const StoreSettings& settings);

  FileStatus status(const std::string& path);
  std::vector<FolderEntry> list(const std::string& path);
  // A reply whose body runs from `offset` to the last byte that the writer has flushed.
  HttpReply open(const std::string& path, int64_t offset);

  [[nodiscard]] RequestCounts requests() const { return {.lists = lists_, .statuses = statuses_, .reads = reads_}; }
  void interrupt();

 private:
  using OnReply = std::function<void(HttpReply&)>;

  void ask_active(const std::string& path, const std::string& query, const OnReply& on_reply);
  HttpReply ask(const std::string& url);
  bool wait_for_failover();
  HttpReply open_on_data_node(const std::string& path, int64_t offset, std::string& failed_host);
  void keep_token(std::string token);
  [[nodiscard]] HttpRequest request_for(std::string url) const;

  const std::vector<std::string> name_nodes_;
  const std::string user_;
  const std::string ca_file_;
  const int64_t stall_ms_;
  const std::chrono::seconds failover_timeout_;
  HttpClient http_;
  KerberosLogin kerberos_;

  std::atomic<size_t> active_ = 0;
  std::atomic<bool> wants_kerberos_ = false;
  std::atomic<bool> serves_data_itself_ = false;  // as HttpFS does
  std::atomic<int64_t> lists_ = 0;
  std::atomic<int64_t> statuses_ = 0;
  std::atomic<int64_t> reads_ = 0;

  std::mutex mutex_;
  std::condition_variable interruption_;
  bool interrupted_ = false;
  // The NameNode makes a token for each read that comes without one, and keeps it for a day. So one is used again.
  std::string token_;
  std::optional<std::chrono::steady_clock::time_point> none_active_since_;
};

}  // namespace sparkwatch
