#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "exporters/alerts/alert_policy.hpp"
#include "recorder/recorded_run.hpp"
#include "store/finding_progress.hpp"

namespace sparkwatch {

// What a run tells the alert policy and the terminal. Only the latest version of each finding since the last commit
// counts, so a finished log that is read at one go makes no noise about what its later lines take back.
class RunAlerts {
 public:
  explicit RunAlerts(const RecordedRun& recorded) : recorded_(recorded) {}

  // For every review, also one that an earlier reading has recorded.
  void note_query(const Review& review, const JobLabels& job);
  void put(const Review& review, const Finding& finding, const JobLabels& job, int64_t query_key);

  // These make a commit, in this order.
  void withdraw(const std::vector<std::string>& ids);
  void update_versions(ProgressById& progress);
  void notify(AlertPolicy& policy, Timestamp now) const;
  void end_run(AlertPolicy& policy, const Run& run, Timestamp now) const;
  // Prints those that are new, or worse than they were.
  void print() const;
  void clear() { items_.clear(); }

 private:
  struct Item {
    Sighting sighting;
    std::string text;  // for the terminal, if it is worth printing
    std::optional<FindingVersion> previous;
  };

  const RecordedRun& recorded_;
  std::map<std::string, std::optional<Item>> items_;  // by id; empty if withdrawn
  std::set<uint64_t> subjects_;
};

}  // namespace sparkwatch
