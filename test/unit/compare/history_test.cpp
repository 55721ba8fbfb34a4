#include "detectors/history.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <map>
#include <random>

#include "compare/slowdown.hpp"
#include "support/property.hpp"

namespace sparkwatch {
namespace {

using compare::Reason;

// One query, with a tenth of the run spent outside it.
struct Night {
  double data = 1;
  double slowness = 1;
  std::optional<Reason> doubled_by;
};

Run run_of(int64_t day, const Night& night) {
  constexpr double kUsualMs = 20 * kMinuteMs;
  const auto is = [&](Reason reason) { return night.doubled_by == reason; };
  const auto whole = [](double value) -> int64_t { return std::llround(value); };
  const double usual_ms = kUsualMs * night.data * night.slowness;
  const double data = night.data * (is(Reason::input) ? 2.1 : 1);
  const double cores = is(Reason::resources) ? 64 / 2.1 : 64;
  const double task_ms =
      0.9 * kUsualMs * 64 * data * night.slowness * (is(Reason::plan) || is(Reason::settings) ? 2.1 : 1);
  const double skew_ms = is(Reason::skew) ? usual_ms : 0;
  const double query_ms = task_ms / cores + skew_ms;

  QuerySummary query{.shape = "a", .features = {1, 2, 3}, .execution_id = 0, .completed = Workload::of_runs(1)};
  query.completed.add(Measure::time, whole(query_ms));
  query.completed.add(Measure::task_time, whole(task_ms));
  query.completed.add(Measure::input_bytes, whole(data * kGiB));
  query.time_use = {.skew_ms = whole(skew_ms), .core_ms = whole(cores * query_ms)};
  query.executed[{.topic = PlanTopic::join, .form = is(Reason::plan) ? "SortMergeJoin" : "BroadcastHashJoin"}] = 1;

  Run run{.id = std::to_string(day), .status = Status::completed, .started_at = day * kDayMs};
  run.latest_event_at = run.started_at + whole(query_ms + usual_ms * (is(Reason::waiting) ? 1.1 : 0.1));
  run.summary.work = query.completed;
  run.summary.query_ms = whole(query_ms);
  run.summary.query_settings["spark.executor.memory"] = {is(Reason::settings) ? "1g" : "8g"};
  run.summary.by_shape[query.shape] = std::move(query);
  return run;
}

class MadeJob {
 public:
  std::optional<Finding> add(const Night& night) {
    const Run& run = runs_.emplace_back(run_of(std::ssize(runs_), night));
    const compare::PastRun past = compare::past_run_of(run, runs_.size() - 1).value();
    std::optional<Finding> finding = find_regression(run, past, history_, {});
    history_.runs.push_back(past);
    if (history_.runs.size() > compare::kLatestRuns) history_.runs.erase(history_.runs.begin());
    return finding;
  }

 private:
  std::vector<Run> runs_;
  JobHistory history_{.detail = [this](uint64_t key) {
    JobHistory::Detail detail{runs_[key].id};
    detail.profile.add({runs_[key].summary.by_shape.begin()->second});
    detail.profile.settings = compare::settings_of(runs_[key]);
    return detail;
  }};
};

TEST_CASE("in a noisy quarter with weekly modes, doublings are found with their cause and little else is") {
  constexpr int kJobs = 100;
  constexpr int kDays = 91;
  constexpr std::array kWeekends{1.0, 1.0, 0.4, 1.5, 2.0, 3.0, 5.0};
  std::mt19937_64 chance(20270102);
  // 15% in all.
  std::lognormal_distribution<double> data(0, 0.08);
  std::lognormal_distribution<double> slowness(0, 0.127);
  int planted = 0;
  int found = 0;
  int mistaken = 0;
  for (int number = 0; number < kJobs; ++number) {
    MadeJob job;
    for (int day = 0; day < kDays; ++day) {
      Night night{data(chance) * (day % 7 >= 5 ? kWeekends.at(number % kWeekends.size()) : 1), slowness(chance)};
      if (day >= 14 && chance() % 40 == 0) night.doubled_by = static_cast<Reason>(planted++ % 6);
      const std::optional<Finding> finding = job.add(night);
      if (!finding) continue;
      if (!night.doubled_by) ++mistaken;
      if (night.doubled_by && finding->cause == compare::kReasonNames.at(static_cast<size_t>(*night.doubled_by)))
        ++found;
    }
  }
  CAPTURE(planted);
  CHECK(mistaken * 1000 <= kJobs * kDays);
  CHECK(found * 100 >= planted * 95);
}

TEST_CASE("a regression's parts add up to its extra time") {
  test::check_property(50, [] {
    MadeJob job;
    for (int day = 0; day < 9; ++day) job.add({test::any_between(90, 110) / 100.0, test::any_between(90, 110) / 100.0});
    const auto finding = job.add({test::any_between(100, 900) / 100.0, test::any_between(200, 900) / 100.0,
                                  static_cast<Reason>(test::any_between(0, 5))});
    RC_ASSERT(finding.has_value());
    std::map<std::string, int64_t> figures;
    for (const auto& [name, value] : finding->evidence) {
      if (const auto* number = std::get_if<int64_t>(&value)) figures[name] = *number;
    }
    int64_t sum = 0;
    for (const std::string reason : compare::kReasonNames) {
      RC_ASSERT(figures.at(reason + "_ms") >= 0);
      sum += figures.at(reason + "_ms");
    }
    RC_ASSERT(sum == figures.at("length_ms") - figures.at("usual_ms"));
  });
}

}  // namespace
}  // namespace sparkwatch
