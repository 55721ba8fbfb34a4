#include "compare/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "model/statistics.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch::compare {
namespace {

int64_t figure_of(const Run& run, Measure measure) {
  return measure == Measure::time ? std::max<int64_t>(run.duration_ms(), 0) : run.summary.total(measure);
}

// Each job's runs that finished, or all of them if none did.
std::map<Job, std::vector<const LoggedRun*>> typical_runs(const std::vector<LoggedRun>& runs) {
  std::map<Job, std::vector<const LoggedRun*>> jobs;
  for (const LoggedRun& logged : runs) jobs[logged.run.job].push_back(&logged);
  const auto stopped = [](const LoggedRun* logged) { return logged->stopped_early; };
  for (auto& [job, own] : jobs) {
    if (!std::ranges::all_of(own, stopped)) std::erase_if(own, stopped);
  }
  return jobs;
}

void add_occurrences(RecurringFinding& known, RecurringFinding more) {
  known.occurrences += more.occurrences;
  const auto cost = [](const Finding& finding) {
    return std::tuple(finding.accepted.empty(), finding.severity, finding.lost_seconds);
  };
  if (cost(more.worst) < cost(known.worst)) return;
  known.worst = std::move(more.worst);
  known.depends_on = more.depends_on;
}

std::set<std::string> names_in(const Subjects& subjects) {
  std::set<std::string> names;
  for (const std::string& table : subjects.tables) names.insert(without_run_marks(table));
  for (const std::string& column : subjects.columns) names.insert(without_run_marks(column));
  return names;
}

}  // namespace

void add_finding(std::map<std::string, RecurringFinding>& findings, const Finding& finding, DependsOn depends_on) {
  RecurringFinding found{.worst = finding, .names = names_in(finding.subjects), .depends_on = depends_on};
  const auto [known, is_new] = findings.try_emplace(
      fmt::format("{}/{}/{}/{}", finding.kind, finding.cause, finding.node, fmt::join(found.names, "/")), found);
  if (!is_new) add_occurrences(known->second, std::move(found));
}

void merge_findings(std::map<std::string, RecurringFinding>& whole, std::map<std::string, RecurringFinding> part) {
  whole.merge(part);
  for (auto& [key, found] : part) add_occurrences(whole.at(key), std::move(found));
}

void refuse_too_many_shapes() {
  throw std::invalid_argument("one side has over 20,000 different queries; compare fewer runs at a time");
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
  merge_findings(known.findings, std::move(query.findings));
}

void Profile::add_run(const std::string& path, const Run& run) {
  SettingValues own;
  fill_in_settings(own, run.properties);
  merge_settings(settings, std::move(own));
  cores = std::max(cores, run.summary.peak_cores);
  Run& brief = runs.emplace_back(LoggedRun{path, run}).run;
  brief.properties.clear();
  brief.executors = std::vector<Executor>();
  brief.lost_executors = std::vector<ExecutorLoss>();
  brief.cores = std::vector<CoreCount>();
  brief.summary.by_shape.clear();
  brief.charts = {};
}

void Profile::add_run_finding(const Finding& finding, DependsOn depends_on) {
  // `stopped_early` tells of a failure, and allows for retries.
  if (finding.kind != kRunFailed) add_finding(findings, finding, depends_on);
}

const QueryProfile* Profile::find(const std::string& shape) const {
  const auto found = by_shape_.find(shape);
  return found == by_shape_.end() ? nullptr : &queries[found->second];
}

int64_t Profile::total(Measure measure) const {
  int64_t sum = 0;
  for (const LoggedRun& logged : runs) sum = saturating_add(sum, figure_of(logged.run, measure));
  return sum;
}

int64_t Profile::mean_total(Measure measure) const {
  return mean_total([&](const Run& run) { return figure_of(run, measure); });
}

int64_t Profile::mean_total(const std::function<int64_t(const Run&)>& figure) const {
  int64_t sum = 0;
  for (const auto& [job, own] : typical_runs(runs)) {
    int64_t of_job = 0;
    for (const LoggedRun* logged : own) of_job = saturating_add(of_job, figure(logged->run));
    sum = saturating_add(sum, saturating_add(of_job, std::ssize(own) / 2) / std::ssize(own));
  }
  return sum;
}

bool Profile::repeats_a_job() const { return typical_runs(runs).size() < runs.size(); }

bool Profile::finished_each_job() const {
  return std::ranges::none_of(typical_runs(runs), [](const auto& job) { return job.second.front()->stopped_early; });
}

}  // namespace sparkwatch::compare
