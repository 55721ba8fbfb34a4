#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "exporters/metrics/job_metrics.hpp"
#include "recorder/recorded_run.hpp"
#include "store/finding_progress.hpp"

namespace sparkwatch {

// What a run has added to the metrics since its last commit.
class RunCounts {
 public:
  explicit RunCounts(const RecordedRun& recorded) : recorded_(recorded) {}

  void on_review(const Review& review, const Job& job);
  void on_run_review(const RunReview& review, const Job& job);
  void on_stage(const Run& run, const StageSummary& stage, Position position);
  void on_skipped_line(const SkippedLine& line, Position position) { skipped_.emplace_back(position, line.reason); }

  // Counts whatever `progress` says has not been counted, and notes it there. Its versions must be the latest.
  void count_findings(ProgressById& progress);
  // The same for the run's core time and, if its log is `finished`, its outcome. The run must have been saved.
  void count_run(Database& database, const Run& run, bool finished);
  // Leaves out what lies before `position`, which a copy of the log has counted meanwhile.
  void drop_before(Position position);
  void publish(JobMetrics& metrics) const;
  void clear();

 private:
  struct Uncounted {
    Job job;
    std::string kind;
    std::string cause;
    bool confirmed = false;
    double final_lost_seconds = 0;
    double final_lost_core_seconds = 0;
  };

  void put(const Finding& finding, const Job& job, bool final);

  const RecordedRun& recorded_;
  int64_t counted_allocated_ms_ = 0;
  std::map<std::string, Uncounted> findings_;  // by id
  std::map<Job, Tally> finding_tallies_;
  std::map<std::pair<Position, Job>, Tally> tallies_;
  std::vector<std::pair<Position, SkipReason>> skipped_;
};

}  // namespace sparkwatch
