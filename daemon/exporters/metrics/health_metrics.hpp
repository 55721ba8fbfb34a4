#pragma once

#include <string>
#include <string_view>

#include "exporters/alerts/alert_dispatcher.hpp"
#include "exporters/metrics/exposition.hpp"
#include "pipeline/watch.hpp"

namespace sparkwatch {

// The daemon's own condition.
struct Health {
  std::string_view version;
  Timestamp started_at = 0;
  std::string external_url;
  int64_t shards = 1;
  bool config_loaded = true;
  bool state_usable = false;
  int64_t state_errors = 0;
  WatchStatus watch;
  AlertStatus alerts;
};

Labels directory_label(const std::string& path);

void expose_health(Exposition& out, const Health& health);

}  // namespace sparkwatch
