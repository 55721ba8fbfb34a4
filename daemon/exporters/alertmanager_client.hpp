#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "exporters/curl.hpp"
#include "exporters/options.hpp"

namespace sparkwatch {

// One kept-alive connection to one Alertmanager.
class AlertmanagerClient {
 public:
  AlertmanagerClient();

  // Throws std::runtime_error unless the alerts were accepted. Its message holds no credentials.
  void post(const AlertmanagerPeer& peer, const std::string& alerts_json);
  // From any thread. Makes this post, and every later one, fail at once.
  void interrupt();

 private:
  CURLcode perform(CURL* request);

  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> connections_;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace sparkwatch
