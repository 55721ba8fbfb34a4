#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compare/past_run.hpp"

namespace sparkwatch::compare {

// Which of a job's good runs, of those that had ended before a run started, its baseline is drawn from: the latest,
// the latest with the same shapes, and the nearest on both sides of some earlier times.
constexpr size_t kLatestRuns = 60;
std::vector<Timestamp> times_to_recall(Timestamp started_at);

enum class Figure : uint8_t { length, input_bytes, input_rows, cores, waiting, skew };

// What is usual for a job at one point in its schedule. Figures vary by factors, so all this works on logarithms.
class Baseline {
 public:
  // `peers` are earlier runs that did the same work, oldest first. Empty if they are too few, or if the job runs a few
  // times a day at most and has not been seen for a whole week, since any day may then be its heavy one.
  // `ended` is the run itself, once its figures are known.
  static std::optional<Baseline> at(Timestamp started_at, std::vector<PastRun> peers, size_t min_runs,
                                    const PastRun* ended = nullptr);

  // The runs of the mode that is due: the job's main one, or that of this time of the week or the day.
  [[nodiscard]] const std::vector<PastRun>& mode() const { return mode_; }
  [[nodiscard]] int64_t usual_ms() const;
  // The run to compare with: near the usual in every way, and with the latest plans and settings.
  [[nodiscard]] const PastRun& typical_run() const;

  // By how many standard deviations a run's figure lies above the usual.
  [[nodiscard]] double deviations(Figure figure, const PastRun& run) const;
  // The length that lies that far above the usual.
  [[nodiscard]] int64_t length_at(double deviations) const;
  // Whether the job is known to take about this long: a month ago, or several times at no set time and each time for
  // the same reason. If the run has ended, that must be its reason too.
  [[nodiscard]] bool has_precedent(int64_t length_ms, const PastRun* run = nullptr) const;
  // No run of the mode had these plans, or these settings.
  [[nodiscard]] bool is_unseen(const PastRun& run, uint64_t PastRun::*hash) const;

 private:
  struct Spread {
    double centre = 0;
    double deviation = 0;
  };

  Baseline(Timestamp started_at, std::vector<PastRun> peers, const PastRun* ended);

  void find_main_mode();
  void find_scheduled_mode(const PastRun* ended);
  [[nodiscard]] double level(Figure figure, const PastRun& run) const;
  [[nodiscard]] std::vector<double> levels(Figure figure, const std::vector<PastRun>& runs) const;
  [[nodiscard]] Spread spread_of(Figure figure, const std::vector<PastRun>& mode) const;
  [[nodiscard]] bool are_alike(const PastRun& left, const PastRun& right) const;
  [[nodiscard]] bool is_same_time(Timestamp left, Timestamp right, int64_t period_ms) const;
  [[nodiscard]] std::vector<PastRun> runs_at_same_time(Timestamp time, int64_t period_ms) const;
  [[nodiscard]] std::vector<int64_t> periods() const;

  Timestamp started_at_;
  std::vector<PastRun> peers_;
  int64_t interval_ms_ = 0;  // from one start to the next
  double minor_ms_ = 0;      // waiting or skew that is too short to matter
  std::vector<PastRun> main_;
  std::vector<PastRun> mode_;
};

// Those of a job's earlier runs that did the same work as `run`, or failing enough of those, similar work.
std::vector<PastRun> peers_of(const PastRun& run, std::vector<PastRun> earlier, size_t min_runs);

}  // namespace sparkwatch::compare
