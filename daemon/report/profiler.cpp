#include "report/profiler.hpp"

#include <algorithm>

#include "detectors/detector.hpp"

namespace sparkwatch::compare {
namespace {

// The run's summary has the queries' figures. This adds their findings and settings.
class Profiler : public BatchReceiver {
 public:
  Profiler(Profile& whole, std::string path) : whole_(whole), path_(std::move(path)) {}

  void on_review(const Review& review) override {
    const Query& query = review.query;
    if (!review.final || query.shape.empty()) return;
    if (review.run.summary.dropped_shapes > 0) refuse_too_many_shapes();
    SettingValues settings;
    fill_in_settings(settings, query.properties);
    fill_in_settings(settings, review.run.properties);
    QueryProfile& profile = by_shape_[query.shape];
    merge_settings(profile.settings, std::move(settings));
    for (const Finding& finding : review.own_findings()) {
      add_finding(profile.findings, finding,
                  detector_for(finding.kind)->depends_on(finding, query.status == Status::failed));
    }
  }

  void on_run_review(const RunReview& review) override { run_findings_ = review.findings; }
  void on_stage(const Run& /*run*/, const StageSummary& /*stage*/, Position /*position*/) override {}
  void on_skipped_line(const SkippedLine& /*line*/, Position /*position*/) override {}
  void on_earlier_logs_done() override {}

  void finish(const Run& run) override {
    std::vector<QueryProfile> queries;
    for (const auto& [shape, figures] : run.summary.by_shape) {
      const auto found = by_shape_.find(shape);
      if (found == by_shape_.end()) continue;
      queries.push_back({figures, std::move(found->second.settings), std::move(found->second.findings)});
    }
    std::ranges::sort(queries, {}, &QueryProfile::order);
    for (QueryProfile& query : queries) whole_.add(std::move(query));
    whole_.add_run(path_, run);
    for (const Finding& finding : run_findings_)
      whole_.add_run_finding(finding, detector_for(finding.kind)->depends_on(finding, false));
  }

 private:
  Profile& whole_;
  std::string path_;
  std::map<std::string, QueryProfile> by_shape_;
  std::vector<Finding> run_findings_;
};

}  // namespace

std::unique_ptr<BatchReceiver> profiler(Profile& whole, const std::string& log_path) {
  return std::make_unique<Profiler>(whole, log_path);
}

}  // namespace sparkwatch::compare
