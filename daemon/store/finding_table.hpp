#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "store/search.hpp"

namespace sparkwatch {

class Database;

// What tells one version of a finding from the next.
struct FindingVersion {
  Severity severity = Severity::info;
  bool root = true;
  int64_t unit = 0;  // the key of the query that was reviewed
  Timestamp observed_at = 0;
};

// What has been done about a finding, so that none of it is done again.
struct FindingProgress {
  FindingVersion version;
  bool counted = false;
  double counted_lost_seconds = 0;
  double counted_lost_core_seconds = 0;
};

// These numbers are stored.
enum class FindingState : uint8_t {
  closed = 0,
  open = 1,       // later lines of its log may report it again
  tentative = 2,  // and it stands only if the next review of its run, or the last of its query, does
};

struct StoredFinding {
  uint64_t run_key = 0;
  std::optional<int64_t> query_key;  // of the page that shows it; empty if it is about a run or a job
  Finding finding;
  FindingState state = FindingState::closed;
  FindingProgress progress;
};

enum class FindingOrder : uint8_t { newest, worst };

struct FindingFilter {
  std::optional<std::string> application_id;
  std::optional<std::string> app_name;
  std::optional<std::string> kind;
  Severity min_severity = Severity::info;
  Timestamp observed_since = INT64_MIN;
  FindingOrder order = FindingOrder::newest;
  Search search;
};

void save_finding(Database& database, const StoredFinding& stored);
// For one that turned out wrong.
void delete_finding(Database& database, uint64_t run_key, const std::string& id);
// For retention. The progress of one that is not closed stays, so that it does not count twice if it comes again.
void expire_finding(Database& database, int64_t sequence);
// Accepted ones do not count.
bool has_expired_findings(Database& database, uint64_t run_key, Severity min_severity);
void close_findings(Database& database, uint64_t run_key);

std::optional<FindingProgress> load_progress(Database& database, uint64_t run_key, const std::string& id);
std::optional<StoredFinding> load_finding(Database& database, uint64_t run_key, const std::string& id);
std::vector<StoredFinding> load_open_findings(Database& database, uint64_t run_key);
// Unlike the run's own counts, this sets the accepted ones apart.
FindingTally count_findings(Database& database, uint64_t run_key);
// Of a run, or of one of its queries.
std::vector<StoredFinding> load_worst_findings(Database& database, uint64_t run_key, std::optional<int64_t> query_key,
                                               size_t limit);
// An index serves the order, the severity and one more condition. The rest are checked row by row.
Found<StoredFinding> find_findings(Database& database, const FindingFilter& filter);

// For ordering: -1 if it is not known, and 1 less for an effect, whose cause may have lost just as much.
int64_t lost_ms_of(const Finding& finding);

// For the files of this table.
StoredFinding finding_at(Database& database, int64_t sequence);

}  // namespace sparkwatch
