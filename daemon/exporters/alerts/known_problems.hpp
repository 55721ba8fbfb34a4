#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "exporters/alerts/sighting.hpp"

namespace sparkwatch {

// What people were last told of a problem.
struct KnownProblem {
  Timestamp notified_at = 0;  // on the policy's clock
  Timestamp seen_at = 0;      // on the logs' clock
  uint64_t subject = 0;
  uint64_t finding = 0;
  Severity severity = Severity::info;
  double lost_seconds = 0;
  double lost_core_seconds = 0;
};

// The problems that have notified lately, so that a nightly fault does not notify every night. They are known by their
// alerts' keys, and outlive those alerts.
class KnownProblems {
 public:
  void restore(uint64_t key, const KnownProblem& problem);
  void note_notified(uint64_t key, const Sighting& sighting, Timestamp now);
  // `is_in_alert` says that people have this very finding, so that its cost is no news later on.
  void note_seen(uint64_t key, const Sighting& sighting, bool is_in_alert);
  void note_clean_run(uint64_t subject, Timestamp started_at);
  void forget(uint64_t key);
  void forget_old(int64_t repeat_after_ms, Timestamp now);

  // Whether it is new, back, worse, or due to be repeated.
  [[nodiscard]] bool is_news(uint64_t key, const Sighting& sighting, int64_t repeat_after_ms, Timestamp now) const;
  [[nodiscard]] bool has_doubled(uint64_t key, const Sighting& sighting) const;

  [[nodiscard]] const std::map<uint64_t, KnownProblem>& all() const { return problems_; }
  // The keys that changed or were forgotten.
  std::set<uint64_t> take_changes() { return std::exchange(changed_, {}); }

 private:
  std::map<uint64_t, KnownProblem> problems_;
  std::set<std::pair<uint64_t, uint64_t>> by_subject_;  // subject and key
  std::set<uint64_t> changed_;
};

}  // namespace sparkwatch
