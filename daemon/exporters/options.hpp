#pragma once

#include <cstdint>
#include <string>

#include "model/units.hpp"
#include "pipeline/notification_rule.hpp"

namespace sparkwatch {

struct AlertOptions {
  NotificationRule rule;
  int64_t hold_ms = 15 * kMinuteMs;            // above zero
  int64_t recurrence_window_ms = 4 * kHourMs;  // an alert that comes back within it is held until its next run
  int64_t repeat_after_ms = 7 * kDayMs;        // until then, an unchanged problem does not start another alert
  int64_t max_new_per_hour = 60;               // above zero; one summary stands for the rest
};

// Empty fields are unused. Files are read again for each request, so credentials can be rotated.
struct AlertmanagerPeer {
  std::string url;       // http or https, without /api/v2/alerts
  std::string username;  // with password_file, and not with bearer_token_file
  std::string password_file;
  std::string bearer_token_file;
  std::string ca_file;
  std::string cert_file;  // with key_file
  std::string key_file;
  int64_t timeout_ms = 10 * kSecondMs;

  bool operator==(const AlertmanagerPeer&) const = default;
};

struct MetricOptions {
  int64_t max_app_names = 1000;          // the rest are counted as `other`
  int64_t expire_after_ms = 2 * kDayMs;  // without news of that name
};

}  // namespace sparkwatch
