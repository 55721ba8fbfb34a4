#pragma once

#include <deque>
#include <memory>
#include <string_view>

#include "detectors/candidate.hpp"
#include "detectors/detector.hpp"
#include "model/statistics.hpp"
#include "model/units.hpp"
#include "plan/spark_settings.hpp"
#include "replay/replay.hpp"
#include "replay/run_outline.hpp"

namespace sparkwatch {

// What a detector is handed to judge a run as a whole. A very long run is judged in parts, each as if it were all of
// it, and findings with the same anchor are then added up.
class RunInspection {
 public:
  RunInspection(const Run& run, const Tuning& tuning, const RunOutline& outline, Period period)
      : run_(run),
        tuning_(tuning),
        outline_(outline),
        schedule_(run, period, outline.stages()),
        unchanged_(replay(schedule_, {})) {}

  [[nodiscard]] const Run& run() const { return run_; }
  [[nodiscard]] const RunOutline& outline() const { return outline_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] Period period() const { return schedule_.period; }
  // The replay without any fix.
  [[nodiscard]] const Outcome& unchanged() const { return unchanged_; }
  [[nodiscard]] SparkSettings settings() const { return {run_, no_query_}; }
  [[nodiscard]] double limit(const Threshold& threshold) const { return tuning_[threshold]; }
  [[nodiscard]] bool reaches(int64_t value, const Threshold& threshold) const {
    return static_cast<double>(value) >= limit(threshold);
  }
  // A shell, a notebook, a server or a stream: between its queries it waits for people or for data.
  [[nodiscard]] bool waits_for_work() const;

  // A finding with a fix is dropped if that saves next to nothing.
  Candidate& report(std::string_view cause, std::string_view anchor = {});

  void run_check(const Detector& detector, RunCheck& check);
  // With their costs, but without a severity.
  std::vector<Candidate> take_candidates();

 private:
  [[nodiscard]] bool could_be_worth_showing(const Fix& fix) const;

  const Run& run_;
  const Tuning& tuning_;
  const RunOutline& outline_;
  const Query no_query_;
  Schedule schedule_;
  Outcome unchanged_;
  const Detector* detector_ = nullptr;
  std::deque<Candidate> candidates_;
};

}  // namespace sparkwatch
