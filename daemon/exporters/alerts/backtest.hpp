#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "exporters/alerts/run_sightings.hpp"
#include "store/verdicts.hpp"

namespace sparkwatch {

// What one log would have told the alert policy, and when.
class BacktestLog {
 public:
  BacktestLog(const NotificationRule& rule, std::string path) : rule_(rule), path_(std::move(path)) {}

  void add_review(const Review& review);
  void add_review(const RunReview& review);
  void add_end(const Run& run);

 private:
  friend class Backtest;

  // A stream repeats its finding in every batch, so versions share what they can.
  struct Seen {
    std::shared_ptr<const Sighting> sighting;
    FindingVersion version;
    std::optional<FindingVersion> previous;
    bool notified = false;
    double lost_seconds = 0;
  };
  struct Step {
    Timestamp at = 0;
    std::vector<Seen> seen;
    std::shared_ptr<const RunUpdate> rest;
  };

  SightingContext context_of(const Run& run);
  void add_step(const Run& run, bool finished);

  const NotificationRule& rule_;
  std::string path_;
  Links no_links_;
  uint64_t run_key_ = 0;
  RunSightings sightings_;
  ProgressById progress_;
  std::map<uint64_t, std::shared_ptr<const Sighting>> shared_;  // by finding
  std::set<uint64_t> below_minimum_;
  std::vector<Step> steps_;
};

// Runs the alert policy on past logs, in the order in which things happened.
class Backtest {
 public:
  struct Notification {
    Timestamp at = 0;
    std::string kind;  // empty for the rate cap's summary
    Labels labels;
  };

  struct Outcome {
    std::vector<Notification> notifications;
    int64_t runs = 0;
    int64_t capped = 0;
    int64_t below_minimum = 0;  // findings that would have notified, had they lost more
  };

  // Of several logs of one run, the one that goes furthest counts.
  void add(BacktestLog log, const Run& run);
  // After all logs.
  void add(const RunVerdict& verdict, const NotificationRule& rule);
  [[nodiscard]] Outcome run(const AlertOptions& options) const;

 private:
  struct KeptRun {
    std::pair<Timestamp, bool> extent;  // its latest event, and whether it has an end
    int64_t below_minimum = 0;
    std::vector<BacktestLog::Step> steps;
  };

  // So that an attempt that was started again tells of no failure, as in `watch`.
  void drop_failure_if_retried(const Run& run, uint64_t run_key);

  std::map<uint64_t, KeptRun> runs_;
  std::map<std::string, std::pair<Timestamp, uint64_t>> last_attempts_;  // by application: its start and its key
};

}  // namespace sparkwatch
