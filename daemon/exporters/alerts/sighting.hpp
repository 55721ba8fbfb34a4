#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "api/query_json.hpp"
#include "exporters/labels.hpp"
#include "pipeline/receiver.hpp"
#include "store/finding_table.hpp"

namespace sparkwatch {

// Public base URLs, without a final slash. Links under an empty one are left out.
struct Links {
  std::string own;
  std::string history_server;
};

// One version of a finding, cut down to what may be sent to other systems.
struct Sighting {
  uint64_t finding = 0;
  uint64_t run_key = 0;
  uint64_t subject = 0;  // 0 for a bad host, which no one job's clean run clears
  FindingVersion version;
  std::string kind;
  JobLabels job;
  Labels labels;  // all but `severity`
  Labels annotations;
};

// `run` tells this application's log from every other, and `query_key` names the query that shows the finding.
Sighting sight(const Review& review, const Finding& finding, uint64_t run_key, const JobLabels& job, const Links& links,
               int64_t query_key);

// Has the description state its age if the log showed it late, as one in a bucket does.
void note_lateness(Sighting& sighting, const Run& run, Timestamp now);

uint64_t finding_key(uint64_t run_key, const std::string& id);

// Adds the job, user and query of an execution that has run to a good end, since that can clear an alert.
void note_completed(std::set<uint64_t>& subjects, const Review& review, const JobLabels& job);

}  // namespace sparkwatch
