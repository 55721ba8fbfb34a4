#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "exporters/alerts/alert.hpp"
#include "exporters/alerts/sighting.hpp"
#include "exporters/options.hpp"

namespace sparkwatch {

// Whether a finding is of the sort that notifies.
bool notifies(const AlertOptions& options, const std::string& kind, const FindingVersion& version);

// An application that has ended.
struct EndedRun {
  std::set<uint64_t> subjects;  // the queries that it completed
  Timestamp started_at = 0;     // on the log's clock
};

// Decides which alerts fire and for how long. It has no I/O and no clock, so that `backtest` can drive it too.
class AlertPolicy {
 public:
  struct Changes {
    std::vector<Notice> notices;  // to send, in order
    std::set<uint64_t> keys;      // of the alerts that changed or were forgotten
  };

  explicit AlertPolicy(AlertOptions options) : options_(std::move(options)) {}

  void configure(const AlertOptions& options) { options_ = options; }
  void restore(uint64_t key, Alert alert);

  // `previous` is the version of this finding that was last observed, if any.
  void observe(const Sighting& sighting, const std::optional<FindingVersion>& previous, Timestamp now);
  void withdraw(uint64_t finding, Timestamp now);
  // Ends the alerts on the run's queries that it did not show again. Only a whole application counts as clean, since
  // one execution says nothing of its siblings.
  void end_run(const EndedRun& run, Timestamp now);
  void forget_old(Timestamp now);

  Changes take_changes();
  [[nodiscard]] const std::map<uint64_t, Alert>& alerts() const { return alerts_; }
  [[nodiscard]] const AlertOptions& options() const { return options_; }
  // How many alerts the rate cap has held back.
  [[nodiscard]] int64_t capped() const { return capped_; }

 private:
  void raise(uint64_t key, const Sighting& sighting, Timestamp now);
  void note_recurrence(Alert& alert, const Sighting& sighting) const;
  void add_support(uint64_t key, Alert& alert, const Sighting& sighting);
  void clear_support(Alert& alert);
  bool admit(Severity severity, Timestamp now);
  void summarise(const Sighting& sighting, bool another, Timestamp now);
  void start(uint64_t key, Alert& alert, Labels labels, Severity severity, Timestamp now);
  void retract(uint64_t key, Alert& alert, Timestamp now);
  void publish(uint64_t key, const Alert& alert);

  AlertOptions options_;
  std::map<uint64_t, Alert> alerts_;                  // by their labels without `severity`
  std::unordered_map<uint64_t, uint64_t> supported_;  // each finding's alert
  std::array<std::multiset<Timestamp>, 3> starts_;    // within the last hour, by severity
  int64_t capped_ = 0;
  Changes changes_;
};

}  // namespace sparkwatch
