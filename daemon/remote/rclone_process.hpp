#pragma once

#include <sys/types.h>

#include <atomic>
#include <future>
#include <map>
#include <string>
#include <thread>

namespace sparkwatch {

// Changes to the environment that rclone inherits. An empty value removes the variable.
using RcloneEnvironment = std::map<std::string, std::string>;

// One run of `rclone rcd`, on loopback and behind a password of its own. It ends with this object, or with this process
// however that ends.
class RcloneProcess {
 public:
  static constexpr const char* kUser = "sparkwatch";

  // Waits until it listens. Throws std::runtime_error.
  explicit RcloneProcess(const RcloneEnvironment& changes);
  RcloneProcess(const RcloneProcess&) = delete;
  RcloneProcess& operator=(const RcloneProcess&) = delete;
  ~RcloneProcess();

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] const std::string& password() const { return password_; }
  [[nodiscard]] bool has_ended() const { return ended_; }
  void kill();

 private:
  void supervise(const RcloneEnvironment& changes, std::promise<std::string> url);
  void end();

  std::string password_;
  std::string url_;
  std::atomic<pid_t> id_ = 0;  // reaped only by `end`, so that it never comes to mean another process
  std::atomic<bool> ended_ = false;
  std::thread supervisor_;
};

}  // namespace sparkwatch
