#pragma once

#include <curl/curl.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "http/client.hpp"

namespace sparkwatch {

// libcurl keeps idle connections in a multi handle, which serves one thread at a time. So each transfer borrows one.
class HttpConnections {
 public:
  using Multi = std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)>;

  HttpConnections();
  HttpConnections(const HttpConnections&) = delete;
  HttpConnections& operator=(const HttpConnections&) = delete;
  ~HttpConnections();

  Multi borrow();
  void give_back(Multi multi);

  // Until there is something for `multi` to do, or an interruption.
  void wait(CURLM* multi, int most_ms) const;
  void interrupt();
  [[nodiscard]] bool is_interrupted() const { return interrupted_; }

 private:
  std::mutex mutex_;
  std::vector<Multi> idle_;
  std::atomic<bool> interrupted_ = false;
  int interruption_;  // a descriptor that stays readable afterwards
};

// One request and its reply. libcurl runs only while the caller waits for bytes, so a slow reader holds the server
// back.
class HttpTransfer {
 public:
  HttpTransfer(std::shared_ptr<HttpConnections> connections, const HttpRequest& request);
  HttpTransfer(const HttpTransfer&) = delete;
  HttpTransfer& operator=(const HttpTransfer&) = delete;
  ~HttpTransfer();

  void await_headers();
  [[nodiscard]] int status() const;
  [[nodiscard]] std::vector<std::string> header(const char* name) const;
  size_t read(std::span<char> into);

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }
  void set_security(const HttpRequest& request);
  static size_t on_header(char* bytes, size_t size, size_t count, void* context);
  static size_t on_body(char* bytes, size_t size, size_t count, void* context);
  void step();
  template <typename Condition>
  void run_until(Condition is_met);

  std::shared_ptr<HttpConnections> connections_;
  HttpConnections::Multi multi_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_;
  int64_t stall_ms_;

  bool has_headers_ = false;
  bool made_progress_ = false;
  bool has_ended_ = false;
  std::string failure_;
  std::span<char> room_;  // what is left of the reader's buffer
  std::string surplus_;   // what came beyond it; the part from `surplus_start_` on is unread
  size_t surplus_start_ = 0;
};

}  // namespace sparkwatch
