#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "compare/setting_diff.hpp"
#include "model/finding.hpp"
#include "model/run.hpp"
#include "model/summary.hpp"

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

void merge_faults(std::map<std::string, Fault>& whole, std::map<std::string, Fault> part);

struct QueryProfile : QuerySummary {
  SettingValues settings;
  std::map<std::string, Fault> faults;
};

constexpr size_t kMostShapes = 20'000;
// Throws std::invalid_argument.
[[noreturn]] void refuse_too_many_shapes();

struct LoggedRun {
  std::string path;
  Run run;  // without its executors, properties and shapes
};

struct Profile {
  std::vector<LoggedRun> applications;
  std::vector<QueryProfile> queries;  // in the order in which they first ended
  SettingValues settings;
  int32_t cores = 0;           // the most that a stage had
  bool stopped_early = false;  // some application failed, or ends in a query that did not complete

  // Throws std::invalid_argument past a limit on the number of shapes.
  void add(QueryProfile query);
  void add_run(const std::string& path, const Run& run);
  [[nodiscard]] const QueryProfile* find(const std::string& shape) const;
  // Time is that of the applications, from start to end.
  [[nodiscard]] int64_t total(Measure measure) const;

 private:
  std::unordered_map<std::string, size_t> by_shape_;
};

}  // namespace sparkwatch::compare
