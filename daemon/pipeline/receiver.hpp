#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "detectors/detector.hpp"
#include "detectors/loop_ledger.hpp"
#include "model/finding.hpp"
#include "model/query.hpp"
#include "model/redaction.hpp"
#include "model/shard.hpp"
#include "pipeline/labeller.hpp"
#include "remote/store_settings.hpp"
#include "watcher/position.hpp"

namespace sparkwatch {

constexpr size_t kShapesForHistory = 200;

struct AnalysisOptions {
  // These two are asked at every review, from any thread, so that a reloaded configuration applies at once.
  std::function<Tuning(const Run&)> tuning = [](const Run&) { return Tuning{}; };
  std::function<std::shared_ptr<const Labeller>()> labeller = standard_labeller;
  // How many shapes a run's summary keeps. Each query's shape costs a parse of its initial plan, so with 0 only
  // queries with findings get one.
  size_t max_shapes = 0;
  // Whether the run as a whole is also judged now and then before its log ends.
  bool reviews_open_runs = false;
  Prices prices;
  // Spark properties to keep besides the tuning settings.
  std::vector<std::string> mapped_properties;
  // With the configuration's patterns.
  Redactor redactor;
  // `analyze` divides logs by their names, and `watch` by their jobs.
  Shard shard;
  StoreSettings stores;
};

// What the detectors say of one execution at one moment. A finding replaces any earlier one with its id, also across
// executions: a stream or a loop keeps one finding, which later ones update.
struct Review {
  const Run& run;
  const Query& query;
  // Of the line that led to it. For a review that no line led to, it is the end of what has been read.
  Position position;
  // Nothing more will come of this execution, and its plan is filled in. Its status is still `running` if its end
  // never came; should the log grow after that, it is read again and the execution is reviewed again.
  bool final = false;
  std::vector<Finding> findings;                  // if final, all of the execution's
  std::vector<std::string> withdrawn;             // ids of earlier findings that turned out wrong
  std::map<std::string, Recurred> recurred = {};  // by id, the findings that earlier rounds of a loop had too

  // The key of the query that a finding's words are about, if that is an earlier round.
  [[nodiscard]] std::optional<int64_t> earlier_query_of(const Finding& finding) const {
    const auto found = recurred.find(finding.id);
    if (found == recurred.end() || found->second.worst_query == query.key()) return std::nullopt;
    return found->second.worst_query;
  }
  // The findings without what earlier rounds add to them.
  [[nodiscard]] std::vector<Finding> own_findings() const {
    std::vector<Finding> own;
    for (const Finding& finding : findings) {
      const auto found = recurred.find(finding.id);
      if (found == recurred.end())
        own.push_back(finding);
      else if (found->second.own)
        own.push_back(*found->second.own);
    }
    return own;
  }
};

// What the detectors say of the run as a whole. It replaces the run's earlier such review.
struct RunReview {
  const Run& run;
  Position position;
  bool final = false;  // the log has ended, or is given up
  std::vector<Finding> findings;
};

// Hears what one reading of one log yields, in the log's order, from one thread at a time.
class LogReceiver {
 public:
  virtual ~LogReceiver() = default;

  // When the run's id and job are known. A log can lack its start.
  virtual void on_start(const Run& /*run*/) {}
  virtual void on_review(const Review& review) = 0;
  virtual void on_run_review(const RunReview& /*review*/) {}
  // Whether the run's application is known to have been started again, as YARN does when a driver fails.
  virtual bool has_later_attempt(const Run& /*run*/) { return false; }
  // Once for each stage attempt that ran, when its last task has ended. `position` is as in a Review.
  virtual void on_stage(const Run& run, const StageSummary& stage, Position position) = 0;
  virtual void on_skipped_line(const SkippedLine& line, Position position) = 0;
};

}  // namespace sparkwatch
