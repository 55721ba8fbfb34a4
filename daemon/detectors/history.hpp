#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compare/baseline.hpp"
#include "compare/profile.hpp"
#include "detectors/detector.hpp"
#include "model/query.hpp"

namespace sparkwatch {

// What is known of a job from before one of its runs started.
struct JobHistory {
  struct Detail {
    std::string run_id;
    compare::Profile profile;  // its completed queries and its settings
  };

  std::vector<compare::PastRun> runs;  // oldest first
  // Of one of those or of the run that is judged. Few runs need it.
  std::function<Detail(uint64_t key)> detail;
};

// An overrun and the regression that it ends as are one finding.
std::string slow_run_id(const Run& run);
Finding slow_run_finding(const Run& run, std::string_view kind, Timestamp observed_at);

// "execution 3 (on `orders`)"
std::string query_phrase(const QuerySummary& query);

std::optional<Finding> find_regression(const Run& run, const compare::PastRun& figures, const JobHistory& history,
                                       const Tuning& tuning);

// A run that is still going.
struct OpenRun {
  const Run& run;
  std::vector<const Query*> queries;  // that have not ended
  Timestamp now = 0;                  // on the log's clock
};

struct OverrunCheck {
  std::optional<Finding> finding;
  Timestamp due_at = INT64_MAX;  // if there is none, when there would be, as things stand
};

OverrunCheck find_overrun(const OpenRun& open, const JobHistory& history, const Tuning& tuning);

}  // namespace sparkwatch
