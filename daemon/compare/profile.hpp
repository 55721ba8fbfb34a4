#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "compare/setting_diff.hpp"
#include "model/depends_on.hpp"
#include "model/finding.hpp"
#include "model/run.hpp"
#include "model/summary.hpp"

// What is kept of one side of a comparison. The runs of a query are folded into one, so it grows with the number of
// different queries and not with the length of the logs.
namespace sparkwatch::compare {

// A finding, as it recurs in the runs of a query.
struct RecurringFinding {
  Finding worst;
  std::set<std::string> names;  // the columns and tables that it is about, without dates or run numbers
  DependsOn depends_on = DependsOn::nothing;
  int64_t occurrences = 1;
};

void add_finding(std::map<std::string, RecurringFinding>& findings, const Finding& finding, DependsOn depends_on);

void merge_findings(std::map<std::string, RecurringFinding>& whole, std::map<std::string, RecurringFinding> part);

struct QueryProfile : QuerySummary {
  SettingValues settings;
  std::map<std::string, RecurringFinding> findings;
};

constexpr size_t kMostShapes = 20'000;
// Throws std::invalid_argument.
[[noreturn]] void refuse_too_many_shapes();

struct LoggedRun {
  std::string path;
  Run run;  // without its executors, properties and shapes
  bool stopped_early = false;
};

struct Profile {
  std::vector<LoggedRun> runs;
  std::vector<QueryProfile> queries;                 // in the order in which they first ended
  std::map<std::string, RecurringFinding> findings;  // about whole runs
  SettingValues settings;
  int32_t cores = 0;                // the most that a stage had
  bool stopped_early = false;       // some run did; set by `compare_profiles`
  std::vector<std::string> unread;  // a sentence for each input that could not be read

  // Throws std::invalid_argument past a limit on the number of shapes.
  void add(QueryProfile query);
  void add_run(const std::string& path, const Run& run);
  void add_run_finding(const Finding& finding, DependsOn depends_on);
  [[nodiscard]] const QueryProfile* find(const std::string& shape) const;
  // Time is that of the runs, from start to end.
  [[nodiscard]] int64_t total(Measure measure) const;
  // The total over each job's mean run, so that a week of runs compares with one. A run that stopped early counts only
  // if all of its job's did.
  [[nodiscard]] int64_t mean_total(Measure measure) const;
  [[nodiscard]] int64_t mean_total(const std::function<int64_t(const Run&)>& figure) const;
  [[nodiscard]] bool repeats_a_job() const;
  [[nodiscard]] bool finished_each_job() const;

 private:
  std::unordered_map<std::string, size_t> by_shape_;
};

}  // namespace sparkwatch::compare
