#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exporters/alerts/alert_policy.hpp"
#include "exporters/metrics/tally.hpp"

namespace sparkwatch {

// The findings that one log has yielded since its last commit. Only the latest version of each counts, so a finished
// log that is read at one go makes no noise about what its later lines take back.
class UnsavedFindings {
 public:
  struct Item {
    FindingRecord record;
    Sighting sighting;
    std::string cause;
    bool confirmed = false;
    double final_lost_seconds = 0;
    std::string text;  // for the terminal, if it is worth printing
    std::optional<FindingVersion> previous;
  };

  void put(Item item);
  void withdraw(const std::string& id) { items_[id].reset(); }
  [[nodiscard]] bool empty() const { return items_.empty(); }

  // Stores them, and adds to `tallies` whatever has not been counted before.
  void save(Database& database, uint64_t run_key, std::map<JobLabels, Tally>& tallies, Timestamp now);
  // After `save`: what stages that completed from `history_before` on mean for the alerts.
  void notify(AlertPolicy& policy, uint64_t run_key, Timestamp history_before, Timestamp now) const;
  // After `save`: the text of those that are new, or worse than they were.
  [[nodiscard]] std::string news() const;

 private:
  std::map<std::string, std::optional<Item>> items_;  // by id; empty if withdrawn
};

// Whether the daemon prints it.
bool is_notable(const FindingVersion& version);

}  // namespace sparkwatch
