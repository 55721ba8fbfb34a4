#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "exporters/alerts/alert_policy.hpp"
#include "store/finding_progress.hpp"

namespace sparkwatch {

// Turns one run's reviews into updates for the alert policy, for `watch` and `backtest` alike. Only the latest version
// of each finding since the last update counts.
class RunSightings {
 public:
  // The query on whose page a finding is shown.
  using QueryKey = std::function<int64_t(const Finding&)>;

  // These take every review from the log's start. One that `is_replay` has been in an earlier reading's update.
  void on_review(const SightingContext& context, const Review& review, const QueryKey& query_key, bool is_replay);
  void on_run_review(const SightingContext& context, const RunReview& review, bool is_replay);
  void withdraw(const std::string& id) { pending_[id].reset(); }

  // Takes each finding's previous version from `progress`, and puts the latest there. `finished` says that the log has
  // ended or is given up.
  RunUpdate take_update(const SightingContext& context, const Run& run, bool finished, ProgressById& progress);
  void discard_update();

 private:
  struct Problem {
    double in_queries = 0;
    double in_run = 0;
    Sighting latest;

    // A slow host is found in single stages and over the run, and the second includes the first.
    [[nodiscard]] double lost_core_seconds() const { return std::max(in_queries, in_run); }
  };
  // What is remembered of a finding that can come again.
  struct OpenFinding {
    bool notifies = true;  // of one that a replay does not show, since to tell twice is worse
    uint64_t problem = 0;
    double lost_core_seconds = 0;
  };

  void put(const Finding& finding, Sighting sighting, bool is_replay);
  void add_cost(const Finding& finding, std::span<const Finding> others, const Sighting& sighting);
  void remove_cost(const std::string& id);
  void keep_to_one_alert(Sighting& failure);
  void add_costs(const SightingContext& context, const Run& run, bool ended, RunUpdate& update) const;

  std::map<std::string, std::optional<Observation>> pending_;  // by id; empty if withdrawn
  bool run_reviewed_ = false;                                  // since the last update
  std::map<std::string, OpenFinding> open_;
  std::set<std::string> run_findings_;
  std::map<uint64_t, Problem> problems_;
  std::set<uint64_t> subjects_;
  std::map<uint64_t, uint64_t> told_failed_stages_;  // the finding, by stage
};

}  // namespace sparkwatch
