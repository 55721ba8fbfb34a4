#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "compare/outline.hpp"
#include "compare/setting_diff.hpp"
#include "compare/workload.hpp"
#include "model/finding.hpp"

// What is kept of one side of a comparison. The runs of a query are folded into one, so it grows with the number of
// different queries and not with the length of the logs.
namespace sparkwatch::compare {

// A finding, as it recurs in the runs of a query.
struct Fault {
  Finding worst;
  std::set<std::string> names;  // the columns and tables that it is about, without run marks
  int64_t occurrences = 1;
};

void add_occurrences(Fault& known, Fault more);

struct QueryProfile {
  std::string shape;
  std::vector<uint64_t> features;  // sorted hashes, for telling how alike two shapes are
  std::set<std::string> tables;    // without run marks

  // Of its first run.
  std::string description;
  std::optional<int64_t> execution_id;
  std::optional<int64_t> job_id;

  Workload completed;
  Workload cut_short;  // the runs that failed or have no end
  int64_t failed_runs = 0;
  Outline planned;
  Outline executed;  // of the completed runs
  SettingValues settings;
  std::map<std::string, Fault> faults;

  [[nodiscard]] int64_t runs() const { return completed.runs() + cut_short.runs(); }
  // A run that stopped half way says little, so it counts only where there is no other.
  [[nodiscard]] const Workload& workload() const { return completed.runs() > 0 ? completed : cut_short; }
};

struct LoggedRun {
  std::string path;
  Run run;  // without its executors and properties
};

struct Profile {
  std::vector<LoggedRun> applications;
  std::vector<QueryProfile> queries;  // in the order in which they first ended
  SettingValues settings;
  int32_t cores = 0;           // the most that a stage had
  bool stopped_early = false;  // some application failed, or ends in a query that did not complete

  // Throws std::invalid_argument past a limit on the number of shapes.
  void add(QueryProfile query);
  [[nodiscard]] const QueryProfile* find(const std::string& shape) const;
  // Time is that of the applications, from start to end.
  [[nodiscard]] int64_t total(Measure measure) const;

 private:
  std::unordered_map<std::string, size_t> by_shape_;
};

}  // namespace sparkwatch::compare
