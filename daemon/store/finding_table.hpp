#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "store/retention.hpp"

namespace sparkwatch {

class Database;

// What tells one version of a finding from the next.
struct FindingVersion {
  Severity severity = Severity::info;
  bool root = true;
  int64_t unit = 0;  // the execution or job that was reviewed
  Timestamp observed_at = 0;
};

// What has been done about a finding, so that none of it is done again.
struct FindingProgress {
  FindingVersion version;
  bool counted = false;
  double counted_lost_seconds = 0;
};

// What the API shows of it.
struct FindingEntry {
  std::string application_id;
  std::optional<std::string> attempt;
  std::string application_name;
  std::string app_name;
  std::string json;
};

struct FindingRecord {
  std::string id;
  std::string kind;
  FindingEntry entry;
  FindingProgress progress;
  bool tentative = false;  // stands only if its execution's last review repeats it
  bool open = false;       // may come again above the mark, so retention must leave it
};

std::optional<FindingProgress> load_progress(Database& database, uint64_t run, const std::string& id);
// The unit of each tentative finding, by id.
std::map<std::string, int64_t> load_tentative(Database& database, uint64_t run);
void save_finding(Database& database, uint64_t run, const FindingRecord& record, Timestamp now);
void delete_finding(Database& database, uint64_t run, const std::string& id);
void close_findings(Database& database, uint64_t run);

// Removes one small batch of what is past the limits, and returns whether there was any.
bool trim_findings(Database& database, const Retention& retention, Timestamp now);

// A place in the order of pages, which later findings and retention leave alone.
struct FindingCursor {
  Timestamp observed_at = INT64_MAX;
  int64_t sequence = INT64_MAX;
};

struct FindingFilter {
  std::optional<std::string> application_id;
  std::optional<std::string> app_name;
  std::optional<std::string> kind;
  Severity min_severity = Severity::info;
  FindingCursor after;
  size_t limit = 100;
};

struct FindingPage {
  std::vector<std::pair<FindingEntry, Timestamp>> findings;  // with when each was observed, newest first
  std::optional<FindingCursor> next;
};

FindingPage load_findings(Database& database, const FindingFilter& filter);

}  // namespace sparkwatch
