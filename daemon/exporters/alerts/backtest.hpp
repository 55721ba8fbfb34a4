#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "exporters/alerts/alert_policy.hpp"

namespace sparkwatch {

// What logs would have told the alert policy, kept so that it can be told in the order in which it happened.
class Backtest {
 public:
  struct Notification {
    Timestamp at = 0;
    std::string kind;  // empty for the rate cap's summary
    Labels labels;
  };

  struct Outcome {
    std::vector<Notification> notifications;
    int64_t capped = 0;
  };

  explicit Backtest(AlertOptions options) : options_(std::move(options)) {}

  // These two are for the reviews and the end of one log.
  void add_review(const Review& review, uint64_t run_key, const JobLabels& job);
  void add_end(const Run& run);

  void merge(Backtest log);
  Outcome run();

 private:
  // A stream repeats its finding in every batch, so versions share what they can.
  struct Step {
    Timestamp at = 0;
    std::shared_ptr<const Sighting> sighting;
    FindingVersion version;
    std::optional<FindingVersion> previous;
    std::optional<uint64_t> withdrawn;
    std::shared_ptr<const EndedRun> ended;
  };

  AlertOptions options_;
  std::vector<Step> steps_;
  std::map<uint64_t, Step> latest_;  // by finding
  std::set<uint64_t> subjects_;
};

}  // namespace sparkwatch
