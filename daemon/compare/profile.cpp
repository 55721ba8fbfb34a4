#include "compare/profile.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/statistics.hpp"

namespace sparkwatch::compare {
namespace {

constexpr size_t kMostShapes = 20'000;

void merge_faults(std::map<std::string, Fault>& whole, std::map<std::string, Fault> part) {
  whole.merge(part);
  for (auto& [key, fault] : part) add_occurrences(whole.at(key), std::move(fault));
}

}  // namespace

void add_occurrences(Fault& known, Fault more) {
  known.occurrences += more.occurrences;
  const auto cost = [](const Finding& finding) { return std::pair(finding.severity, finding.lost_seconds); };
  if (cost(more.worst) >= cost(known.worst)) known.worst = std::move(more.worst);
}

void Profile::add(QueryProfile query) {
  const auto [place, is_new] = by_shape_.try_emplace(query.shape, queries.size());
  if (is_new) {
    if (queries.size() == kMostShapes) {
      throw std::invalid_argument("one side has over 20,000 different queries; compare fewer applications at a time");
    }
    queries.push_back(std::move(query));
    return;
  }
  QueryProfile& known = queries[place->second];
  known.completed += query.completed;
  known.cut_short += query.cut_short;
  known.failed_runs += query.failed_runs;
  merge_outlines(known.planned, std::move(query.planned));
  merge_outlines(known.executed, std::move(query.executed));
  merge_settings(known.settings, std::move(query.settings));
  merge_faults(known.faults, std::move(query.faults));
}

const QueryProfile* Profile::find(const std::string& shape) const {
  const auto found = by_shape_.find(shape);
  return found == by_shape_.end() ? nullptr : &queries[found->second];
}

int64_t Profile::total(Measure measure) const {
  int64_t sum = 0;
  if (measure == Measure::time) {
    for (const auto& [path, run] : applications) {
      sum = saturating_add(sum, std::max<int64_t>(run.latest_event_at - run.started_at, 0));
    }
    return sum;
  }
  for (const QueryProfile& query : queries) {
    for (const Workload* runs : {&query.completed, &query.cut_short}) {
      sum = saturating_add(sum, runs->total(measure).value_or(0));
    }
  }
  return sum;
}

}  // namespace sparkwatch::compare
