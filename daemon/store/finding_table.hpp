#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "model/finding.hpp"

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
  std::string app_name;
  int64_t query_key = 0;
  int64_t lost_ms = -1;
  std::string searchable;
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

std::optional<FindingProgress> load_progress(Database& database, uint64_t run_key, const std::string& id);
std::optional<int64_t> load_query_key(Database& database, uint64_t run_key, const std::string& id);
// The unit of each tentative finding, by id.
std::map<std::string, int64_t> load_tentative(Database& database, uint64_t run_key);
void save_finding(Database& database, uint64_t run_key, const FindingRecord& record, Timestamp now);
void delete_finding(Database& database, uint64_t run_key, const std::string& id);
void close_findings(Database& database, uint64_t run_key);

}  // namespace sparkwatch
