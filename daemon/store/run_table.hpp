#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "model/run.hpp"
#include "store/columns.hpp"
#include "store/search.hpp"

// A run's row is on the pages while it has queries or findings there, and is its job's history for long after.
namespace sparkwatch {

class Database;

// What a row holds besides the run's own fields.
struct RunEntry {
  uint64_t key = 0;
  int64_t query_count = 0;
  std::optional<std::string> history_url;
};

struct StoredRun {
  RunEntry entry;
  Run run;  // with its job, its account and its summary's counts, but no executors, properties or shapes
  MeasureTotals totals;
  FindingTally findings;
  bool listed = false;  // on the pages
};

// A run's queries of one shape. The totals are of those that completed.
struct ShapeRow {
  std::string shape;
  int64_t completed = 0;
  int64_t failed = 0;
  MeasureTotals totals;
  std::optional<int64_t> execution_id;  // of the first, like the next
  std::optional<int64_t> job_id;
  std::optional<uint64_t> plan;  // in JobTexts
};

// Where JobTexts has a run's settings and plans.
struct RunTexts {
  int64_t job = 0;
  uint64_t settings = 0;
};

struct RunFilter {
  bool with_history = false;  // or only those on the pages
  std::optional<std::string> app_name;
  std::optional<std::string> label;  // NAME=VALUE
  Timestamp started_since = INT64_MIN;
  Search search;
};

// Call it before saving the run's queries and findings, which it counts.
void save_run(Database& database, const RunEntry& entry, const Run& run);
// What a run's page draws over time. It is kept for as long as the run is on the pages; otherwise it is empty.
void save_charts(Database& database, uint64_t key, const Run& run, std::string_view charts);
std::string load_charts(Database& database, uint64_t key);
// In place of the run's own.
void save_gaps(Database& database, uint64_t key, const std::vector<std::string>& gaps);
// Takes a run off the pages, with its queries and findings.
void unlist_run(Database& database, uint64_t key);
// Takes it out of the history too.
void forget_run(Database& database, uint64_t key);

// To and from the `labels` of a row of `jobs`.
std::string stored_labels(const Job& job);
Job job_with(std::string_view labels);
// Calls `hear` with each name and value in them.
void each_label(std::string_view labels, const auto& hear) {
  each_item(labels, [&](std::string_view label) {
    const size_t equals = label.find('=');
    hear(label.substr(0, equals), label.substr(equals + 1));
  });
}

// What the metrics have counted of a run that is saved.
struct CountedRun {
  int64_t statuses = 0;                                  // a bit for each
  std::array<int64_t, kIdleNames.size() + 1> core_ms{};  // idle by reason, and then busy
};
CountedRun load_counted(Database& database, uint64_t key);
void save_counted(Database& database, uint64_t key, const CountedRun& counted);

bool has_later_attempt(Database& database, const Run& run);

std::optional<StoredRun> load_run(Database& database, uint64_t key);
std::vector<ShapeRow> load_shapes(Database& database, uint64_t key);
// Only a good run has them.
std::optional<RunTexts> load_run_texts(Database& database, uint64_t key);
// The latest start first.
Found<StoredRun> find_runs(Database& database, const RunFilter& filter);

}  // namespace sparkwatch
