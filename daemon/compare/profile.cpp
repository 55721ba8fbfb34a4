#include "compare/profile.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/statistics.hpp"

namespace sparkwatch::compare {

void merge_faults(std::map<std::string, Fault>& whole, std::map<std::string, Fault> part) {
  whole.merge(part);
  for (auto& [key, fault] : part) add_occurrences(whole.at(key), std::move(fault));
}

void refuse_too_many_shapes() {
  throw std::invalid_argument("one side has over 20,000 different queries; compare fewer applications at a time");
}

void add_occurrences(Fault& known, Fault more) {
  known.occurrences += more.occurrences;
  const auto cost = [](const Finding& finding) { return std::pair(finding.severity, finding.lost_seconds); };
  if (cost(more.worst) >= cost(known.worst)) known.worst = std::move(more.worst);
}

void Profile::add(QueryProfile query) {
  const auto [place, is_new] = by_shape_.try_emplace(query.shape, queries.size());
  if (is_new) {
    if (queries.size() == kMostShapes) refuse_too_many_shapes();
    queries.push_back(std::move(query));
    return;
  }
  QueryProfile& known = queries[place->second];
  known.add(query);
  merge_settings(known.settings, std::move(query.settings));
  merge_faults(known.faults, std::move(query.faults));
}

void Profile::add_run(const std::string& path, const Run& run) {
  SettingValues own;
  fill_in_settings(own, run.properties);
  merge_settings(settings, std::move(own));
  cores = std::max(cores, run.summary.peak_cores);
  stopped_early |= run.status == Status::failed || !run.summary.last_query_completed;
  Run& brief = applications.emplace_back(LoggedRun{path, run}).run;
  brief.properties.clear();
  brief.executors = std::vector<Executor>();
  brief.lost_executors = std::vector<ExecutorLoss>();
  brief.summary.by_shape.clear();
}

const QueryProfile* Profile::find(const std::string& shape) const {
  const auto found = by_shape_.find(shape);
  return found == by_shape_.end() ? nullptr : &queries[found->second];
}

int64_t Profile::total(Measure measure) const {
  int64_t sum = 0;
  for (const auto& [path, run] : applications) {
    const int64_t duration_ms = std::max<int64_t>(run.latest_event_at - run.started_at, 0);
    sum = saturating_add(sum, measure == Measure::time ? duration_ms : run.summary.total(measure));
  }
  return sum;
}

}  // namespace sparkwatch::compare
