#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "detectors/candidate.hpp"
#include "detectors/inspect.hpp"
#include "replay/run_outline.hpp"

namespace sparkwatch {

// Keeps a run's outline as its stages and queries end, and judges the run as a whole.
class RunJudge {
 public:
  explicit RunJudge(Run& run);

  [[nodiscard]] RunOutline& outline() { return outline_; }
  void add_stage(const Query& query, StageRef ref, Timestamp now);
  // Before the query's last inspection, which calls `watch_query`.
  void add_query(const Query& query);
  void watch_query(Inspection& inspection);
  // True if a check has news that cannot wait for the next review.
  bool watch_stream(const Stream& stream, const Tuning& tuning);
  // Folds the ended queries into totals if there are too many to keep.
  void limit_memory(const Tuning& tuning);

  // The run's findings up to `until`. It also sets what the account has from the replay.
  std::vector<Finding> judge(const Tuning& tuning, Timestamp until);

 private:
  static constexpr std::array kScales{0.25, 0.5, 1.0, 2.0};

  struct Totals {
    std::optional<Timestamp> until;
    int64_t lost_ms = 0;
    int64_t lost_core_ms = 0;
    std::array<Scaled, kScales.size()> scaling{};
    CriticalPath critical_path;
    std::map<std::string, Candidate> findings;  // by id
  };

  void add_part(Totals& totals, const RunOutline& outline, const Tuning& tuning, Timestamp until);

  Run& run_;
  RunOutline outline_;
  std::vector<std::pair<const Detector*, std::unique_ptr<RunCheck>>> checks_;
  Totals folded_;
};

}  // namespace sparkwatch
