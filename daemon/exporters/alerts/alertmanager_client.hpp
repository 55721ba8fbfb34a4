#pragma once

#include <optional>
#include <string>

#include "exporters/options.hpp"
#include "http/client.hpp"

namespace sparkwatch {

// One kept-alive connection to one Alertmanager.
class AlertmanagerClient {
 public:
  // Throws std::runtime_error unless the alerts were accepted. Its message holds no credentials.
  // Returns the time on the peer's clock, if its reply gives it.
  std::optional<Timestamp> post(const AlertmanagerPeer& peer, const std::string& alerts_json);
  // From any thread. Makes this post, and every later one, fail at once.
  void interrupt() { http_.interrupt(); }

 private:
  HttpClient http_;
};

}  // namespace sparkwatch
