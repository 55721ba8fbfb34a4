#pragma once

#include <fmt/format.h>

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "detectors/candidate.hpp"
#include "detectors/pricing.hpp"
#include "model/statistics.hpp"
#include "model/units.hpp"
#include "plan/column_names.hpp"
#include "plan/node_figures.hpp"
#include "plan/operators.hpp"
#include "plan/spark_settings.hpp"

namespace sparkwatch {

struct SlowGroup;

// What a detector is handed: the stages to judge, the plan if it asks, its limits, and somewhere to report.
class Inspection {
 public:
  Inspection(const Subject& subject, std::vector<StageRef> stages, bool final)
      : subject_(subject), stages_(std::move(stages)), final_(final) {}

  [[nodiscard]] const Run& run() const { return subject_.run; }
  [[nodiscard]] const Query& query() const { return subject_.query; }
  [[nodiscard]] SparkSettings settings() const { return {subject_.run, subject_.query}; }
  [[nodiscard]] bool is_final() const { return final_; }
  [[nodiscard]] bool is_stream() const { return subject_.query.batch.has_value(); }
  // Attempts that have ended: a stage's when it completes, all when the query does.
  [[nodiscard]] const std::vector<StageRef>& stages() const { return stages_; }
  [[nodiscard]] std::optional<StageRef> stage_of(NodeIndex node);
  [[nodiscard]] std::optional<StageRef> stage_writing(NodeIndex shuffle);
  // The first stage whose tasks reported the metric, or null.
  [[nodiscard]] const Stage* first_stage_with(const Metric& metric);
  // The cores that all other stages used in a period, on average.
  [[nodiscard]] double cores_busy_beside(StageRef ref, Period period) const;
  [[nodiscard]] bool is_major(StageRef ref) const;

  [[nodiscard]] double limit(const Threshold& threshold) const { return subject_.tuning[threshold]; }
  [[nodiscard]] bool reaches(int64_t value, const Threshold& threshold) const {
    return static_cast<double>(value) >= limit(threshold);
  }
  // A minimum for one task. It is lower for a micro-batch, where small losses add up.
  [[nodiscard]] int64_t task_floor(const Threshold& threshold) const;

  // Empty for a job without SQL.
  const Plan& plan();
  const ColumnNames& names();
  // Of all its stages. Skew and stragglers share them out; see slow_tasks.cpp.
  const std::vector<SlowGroup>& slow_groups();
  // The nodes with a role, for detectors that need the whole query: none until it has ended, and never copies.
  std::vector<NodeIndex> final_nodes(Role role);

  // A finding about a stage, which may point at a node.
  Candidate& report(StageRef ref, NodeIndex node = kNoNode);
  // A finding about a node, in whichever stages it ran.
  Candidate& report(NodeIndex node);
  // A finding about the query as a whole.
  Candidate& report();

  // Whether a detector that is listed earlier has.
  [[nodiscard]] bool has_reported(std::string_view kind, StageRef ref) const;

  // Does nothing if the detector is switched off.
  void run_detector(const Detector& detector, const std::function<void(Inspection&)>& check);
  void run_all();
  // Priced, graded and in order. Of candidates with one place, kind and cause, the worst speaks for all.
  std::vector<Candidate> take_candidates();
  // Once those are linked to their causes, so that a root's cost includes its effects'.
  void include_effects(std::vector<Candidate>& findings);

 private:
  [[nodiscard]] int64_t whole_duration_ms(int64_t so_far_ms) const;
  void price_and_grade(std::vector<Candidate>& findings);
  Candidate& add_candidate(std::string_view anchor, NodeIndex node);

  const Subject& subject_;
  std::vector<StageRef> stages_;
  bool final_;
  std::optional<Plan> interim_plan_;
  std::optional<ColumnNames> names_;
  std::shared_ptr<std::vector<SlowGroup>> slow_groups_;
  std::unordered_map<int64_t, const Stage*> stages_by_accumulator_;
  const Detector* detector_ = nullptr;
  std::deque<Candidate> candidates_;
  std::optional<Pricing> pricing_;
};

// The attempts that have ended.
std::vector<StageRef> ended_stages(const Query& query);

// From its first task's launch to its completion.
int64_t wall_ms(const StageAttempt& attempt);

// The share of a completed attempt's tasks whose ends are in the log. Below 1, Spark dropped events.
double completeness(const StageAttempt& attempt);

// Says so if events are missing, and keeps the finding at `info` if most are.
void allow_for_missing_events(Candidate& finding, double share_seen);

}  // namespace sparkwatch
