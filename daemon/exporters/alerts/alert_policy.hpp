#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "exporters/alerts/alert.hpp"
#include "exporters/alerts/daily_costs.hpp"
#include "exporters/alerts/known_problems.hpp"
#include "exporters/alerts/sighting.hpp"
#include "exporters/options.hpp"

namespace sparkwatch {

struct Observation {
  Sighting sighting;
  std::optional<FindingVersion> previous;
  bool notified = false;  // its previous version did
};

struct CostUpdate {
  uint64_t job_key = 0;
  uint64_t run_key = 0;
  RunCost cost;
  std::map<uint64_t, Sighting> untold;  // the latest of each problem, unless it notifies by itself
};

struct EndedRun {
  std::set<uint64_t> subjects;  // what it completed
  Timestamp started_at = 0;     // on the log's clock
};

// What has become known of one run.
struct RunUpdate {
  std::vector<Observation> observations;
  std::vector<uint64_t> withdrawn;
  std::optional<CostUpdate> costs;
  std::optional<EndedRun> ended;
};

// Decides which alerts fire and for how long. It has no I/O and no clock, so that `backtest` can drive it too.
class AlertPolicy {
 public:
  struct Changes {
    std::vector<Notice> notices;  // to send, in order
    std::set<uint64_t> keys;      // of the alerts that changed or were forgotten
    std::set<uint64_t> jobs;      // whose costs did
    std::set<uint64_t> known;     // of the known problems that did
  };

  explicit AlertPolicy(AlertOptions options) : options_(std::move(options)) {}

  void configure(const AlertOptions& options) { options_ = options; }
  void restore(uint64_t key, Alert alert);
  void restore(uint64_t job_key, DailyCosts costs) { costs_[job_key] = std::move(costs); }
  void restore(uint64_t key, const KnownProblem& problem) { known_.restore(key, problem); }

  void update(const RunUpdate& update, Timestamp now);
  void forget_old(Timestamp now);

  Changes take_changes();
  [[nodiscard]] const std::map<uint64_t, Alert>& alerts() const { return alerts_; }
  [[nodiscard]] const std::map<uint64_t, DailyCosts>& costs() const { return costs_; }
  [[nodiscard]] const std::map<uint64_t, KnownProblem>& known() const { return known_.all(); }
  [[nodiscard]] const AlertOptions& options() const { return options_; }
  // How many alerts the rate cap has held back.
  [[nodiscard]] int64_t capped() const { return capped_; }

 private:
  void observe(const Observation& observation, Timestamp now);
  [[nodiscard]] bool has_notified(uint64_t finding) const;
  void take_over_silent_stage(const Sighting& sighting);
  void withdraw(uint64_t finding, Timestamp now);
  void add_costs(const CostUpdate& update, Timestamp now);
  void end_run(const EndedRun& run, Timestamp now);
  [[nodiscard]] bool is_needless_repeat(uint64_t key, const Sighting& sighting, Timestamp now) const;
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
  std::map<uint64_t, DailyCosts> costs_;              // by job
  KnownProblems known_;
  int64_t capped_ = 0;
  Changes changes_;
};

}  // namespace sparkwatch
