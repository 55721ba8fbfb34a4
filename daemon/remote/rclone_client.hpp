#pragma once

#include <boost/json/object.hpp>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "http/client.hpp"
#include "remote/store_fault.hpp"

namespace sparkwatch {

// Asks an rclone child about one remote, and starts that child whenever there is none. Any thread may use it.
class RcloneClient {
 public:
  explicit RcloneClient(RcloneRemote remote);

  // These two make one attempt, and throw StoreFault. `download` returns every reply that is not rclone's own error.
  boost::json::object call(const std::string& method, const boost::json::object& arguments);
  HttpReply download(const std::string& path_in_remote, int64_t offset);

  // Runs `attempt` until it throws no StoreFault. It waits out a short outage of a store that has worked before, and
  // throws SourceError for anything else.
  void persist(const std::string& path, const std::function<void()>& attempt);
  void interrupt();

  [[nodiscard]] const RcloneRemote& remote() const { return remote_; }

 private:
  using Time = std::chrono::steady_clock::time_point;
  struct Child;

  std::shared_ptr<RcloneProcess> running_process();
  HttpReply send(HttpRequest request);
  boost::json::object result_of(HttpReply reply) const;
  void check_version();
  bool waits_out(const StoreFault& fault, Time first_attempt, int attempts);

  const RcloneRemote remote_;
  const std::shared_ptr<Child> child_;
  HttpClient http_;
  std::atomic<bool> version_checked_ = false;

  std::mutex mutex_;
  std::condition_variable interruption_;
  bool interrupted_ = false;
  bool has_worked_ = false;
  std::optional<Time> failing_since_;
};

}  // namespace sparkwatch
