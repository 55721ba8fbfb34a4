#pragma once

#include <cstdint>
#include <string>

#include "api/query_json.hpp"
#include "exporters/labels.hpp"
#include "pipeline/notification_rule.hpp"
#include "pipeline/receiver.hpp"
#include "store/finding_table.hpp"

namespace sparkwatch {

// Public base URLs, without a final slash. Links under an empty one are left out.
struct Links {
  std::string own;
  std::string history_server;
};

struct SightingContext {
  const NotificationRule& rule;
  const Links& links;
  uint64_t run_key = 0;
  Timestamp history_before = 0;
};

// One version of a finding, cut down to what may be sent to other systems.
struct Sighting {
  uint64_t finding = 0;
  uint64_t run_key = 0;
  uint64_t subject = 0;  // 0 for a bad host, which no one job's clean run clears
  uint64_t stage = 0;    // 0 if it has none
  uint64_t told_by = 0;  // of a failed run, the finding that failed its stage and may have notified already
  FindingVersion version;
  NotificationRule::Verdict verdict = NotificationRule::Verdict::notifies;
  bool is_history = false;
  bool provisional = false;
  bool about_run = false;
  bool is_over = false;
  double lost_seconds = 0;
  double lost_core_seconds = 0;  // by its problem in its run; set only when it notifies by the daily rule
  std::string kind;
  Job job;
  Labels labels;  // all but `severity`
  Labels annotations;

  [[nodiscard]] bool notifies() const { return verdict == NotificationRule::Verdict::notifies && !is_history; }
};

// `query_key` names the query that shows the finding.
Sighting sight(const SightingContext& context, const Review& review, const Finding& finding, int64_t query_key);
Sighting sight(const SightingContext& context, const RunReview& review, const Finding& finding);

// Puts a line first among those that follow the description's opening.
void add_to_description(Sighting& sighting, const std::string& line);

// Has the description state its age if the log showed it late, as one in a bucket does.
void note_lateness(Sighting& sighting, const Run& run, Timestamp now);

uint64_t finding_key(uint64_t run_key, const std::string& id);

// The job, user and query whose clean run ends an alert. That of a whole run has no query and no shape.
uint64_t subject_of(const Run& run, const Query& query, const std::string& shape);

}  // namespace sparkwatch
