#pragma once

#include <cstdint>
#include <optional>

#include "detectors/detector.hpp"
#include "model/finding.hpp"

namespace sparkwatch {

// What a detector measured of a fault's cost. One rule turns it into a severity, whatever the kind.
struct Impact {
  std::optional<int64_t> lost_ms;  // the time that its fix would save, with those that pay only together with it
  int64_t delay_ms = 0;            // how long its slowest task ran over, which no number of cores would shorten
  int64_t least_ms = 0;            // if its fix would save less, it is not reported
  bool much_data = false;
  bool failed_query = false;
  Severity at_least = Severity::info;  // for a finding about a run that is not graded by its cost
  Severity ceiling = Severity::critical;
};

Severity grade(const Impact& impact, int64_t duration_ms, const Tuning& tuning);

// For a finding about a run, by its share of the run's time or core time.
Severity grade_for_run(const Finding& finding, const Impact& impact, int64_t duration_ms, int64_t core_ms,
                       const Tuning& tuning);

// Whether that share is enough to report it at all.
bool is_worth_showing(const Finding& finding, int64_t duration_ms, int64_t core_ms, const Tuning& tuning);

// An alert has been sent for a large loss, so the rest of a long query must not dilute it to nothing.
Severity upheld_severity(const Finding& live, const Finding& final, const Tuning& tuning);

// Whether a stage is enough of its query for its amount of data to matter.
bool is_major_stage(int64_t stage_ms, int64_t query_ms, const Tuning& tuning);

// Whether a stage of this length could give more than `info`, even if all its time were lost.
bool could_warn(int64_t stage_ms, int64_t query_ms, const Tuning& tuning);

// Early in a query every stage is most of its time so far. Large clusters run long queries, so a small fault there
// waits for the end, which comes soon if the query is short after all.
int64_t assumed_duration_ms(int64_t so_far_ms, int64_t cores, const Tuning& tuning);

}  // namespace sparkwatch
