#include "report/profiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "reconstructor/query_shape.hpp"

namespace sparkwatch::compare {
namespace {

// A summary puts columns and tables, and nothing else from the plan, in backticks.
std::set<std::string> names_in(std::string_view summary) {
  std::set<std::string> names;
  for (size_t open = summary.find('`'); open != std::string_view::npos;) {
    const size_t close = summary.find('`', open + 1);
    if (close == std::string_view::npos) break;
    names.insert(without_run_marks(summary.substr(open + 1, close - open - 1)));
    open = summary.find('`', close + 1);
  }
  return names;
}

std::map<std::string, Fault> faults_of(const std::vector<Finding>& findings) {
  std::map<std::string, Fault> faults;
  for (const Finding& finding : findings) {
    Fault fault{.worst = finding, .names = names_in(finding.summary)};
    const auto [known, is_new] = faults.try_emplace(
        fmt::format("{}/{}/{}/{}", finding.kind, finding.cause, finding.node, fmt::join(fault.names, "/")), fault);
    if (!is_new) add_occurrences(known->second, std::move(fault));
  }
  return faults;
}

// The run's summary has the queries' figures. This adds their findings and settings.
class Profiler : public BatchReceiver {
 public:
  Profiler(Profile& whole, std::string path) : whole_(whole), path_(std::move(path)) {}

  void on_review(const Review& review) override {
    const Query& query = review.query;
    // Making a view, or the wrapper around a write that is an execution of its own, however long it happened to take.
    const bool did_no_work = query.stages.empty() && query.status == Status::completed;
    if (!review.final || (did_no_work && review.findings.empty())) return;
    if (review.run.summary.dropped_shapes > 0) refuse_too_many_shapes();
    SettingValues settings;
    fill_in_settings(settings, query.properties);
    fill_in_settings(settings, review.run.properties);
    QueryProfile& profile = by_shape_[query.shape];
    merge_settings(profile.settings, std::move(settings));
    merge_faults(profile.faults, faults_of(review.findings));
  }

  void on_stage(const Run& /*run*/, const StageSummary& /*stage*/, Position /*position*/) override {}
  void on_skipped_line(const SkippedLine& /*line*/, Position /*position*/) override {}
  void take_turn() override {}

  void finish(const Run& run) override {
    std::vector<QueryProfile> queries;
    for (const auto& [shape, figures] : run.summary.by_shape) {
      const auto found = by_shape_.find(shape);
      if (found == by_shape_.end()) continue;
      queries.push_back({figures, std::move(found->second.settings), std::move(found->second.faults)});
    }
    std::ranges::sort(queries, {}, &QueryProfile::order);
    for (QueryProfile& query : queries) whole_.add(std::move(query));
    whole_.add_run(path_, run);
  }

 private:
  Profile& whole_;
  std::string path_;
  std::map<std::string, QueryProfile> by_shape_;
};

}  // namespace

std::unique_ptr<BatchReceiver> profiler(Profile& whole, const std::string& log_path) {
  return std::make_unique<Profiler>(whole, log_path);
}

}  // namespace sparkwatch::compare
