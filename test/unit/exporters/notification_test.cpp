// From reviews to notifications, through the classes that `watch` and `backtest` share.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "exporters/alerts/alert_json.hpp"
#include "exporters/alerts/backtest.hpp"

namespace sparkwatch {
namespace {

constexpr Timestamp kMidnight = 20'000 * kDayMs;
constexpr double kCoreHour = 3600;

Finding warning_of(const std::string& kind, double lost_seconds, double lost_core_seconds = 0) {
  return {.id = kind,
          .kind = kind,
          .severity = Severity::warning,
          .lost_seconds = lost_seconds,
          .lost_core_seconds = lost_core_seconds};
}

struct PastRuns {
  AlertOptions options;
  Backtest backtest;

  // A run of one query. Each element of `reviews` is a review of it, and the last is final.
  void add(Timestamp started_at, const std::vector<std::vector<Finding>>& reviews,
           const std::vector<Finding>& about_run = {}, double core_hours = 1, int64_t duration_ms = 10 * kMinuteMs) {
    Run run{.id = std::to_string(started_at), .started_at = started_at, .latest_event_at = started_at + duration_ms};
    const Query query{.id = 0, .status = Status::completed, .latest_event_at = run.latest_event_at};
    BacktestLog log(options.rule, run.id);
    for (const auto& findings : reviews) log.add_review(Review{run, query, {}, &findings == &reviews.back(), findings});
    run.status = Status::completed;
    run.account.allocated_core_ms = static_cast<int64_t>(core_hours * kHourMs);
    log.add_review(RunReview{run, {}, true, about_run});
    log.add_end(run);
    backtest.add(std::move(log), run);
  }

  [[nodiscard]] std::vector<std::string> told() const {
    std::vector<std::string> kinds;
    for (const auto& notification : backtest.run(options).notifications) kinds.push_back(notification.kind);
    return kinds;
  }
};

using Kinds = std::vector<std::string>;

}  // namespace

TEST_CASE_FIXTURE(PastRuns, "a finding notifies once when its loss grows past the minimum") {
  add(kMidnight, {{warning_of("skew", 10), warning_of("spill", 10)},
                  {warning_of("skew", 60), warning_of("spill", 20)},
                  {warning_of("skew", 90), warning_of("spill", 59)}});
  CHECK(told() == Kinds{"skew"});
  CHECK(backtest.run(options).below_minimum == 1);
}

TEST_CASE_FIXTURE(PastRuns, "fixes that pay only together notify once, and what is intended never does") {
  Finding leader = warning_of("skew", 40);
  Finding follower = warning_of("spill", 40);
  leader.joint_lost_seconds = follower.joint_lost_seconds = 80;
  follower.paid_with = leader.id;
  Finding explode = warning_of("fanout", 600, 50 * kCoreHour);
  explode.intended = true;
  add(kMidnight, {{leader, follower, explode}}, {}, 60);
  CHECK(told() == Kinds{"skew"});
}

TEST_CASE_FIXTURE(PastRuns, "any kind notifies once a day of it has cost much, and much of its job") {
  const auto hourly = [&](int runs, int64_t gap_ms, double core_hours) {
    for (int number = 0; number < runs; ++number) {
      add(kMidnight + number * gap_ms, {{warning_of("small_files", 5, kCoreHour * 1.05)}}, {}, core_hours);
    }
    return told();
  };
  SUBCASE("nine runs are too few") { CHECK(hourly(9, kHourMs, 4).empty()); }
  SUBCASE("the tenth notifies") { CHECK(hourly(10, kHourMs, 4) == Kinds{"small_files"}); }
  SUBCASE("it then becomes one lasting alert") { CHECK(hourly(100, kHourMs, 4).size() == 2); }
  SUBCASE("a small share of a large job") { CHECK(hourly(30, kHourMs, 6).empty()); }
  SUBCASE("spread over days") { CHECK(hourly(30, 3 * kHourMs, 4).empty()); }
  SUBCASE("turned off") {
    options.rule.min_lost_core_hours.reset();
    CHECK(hourly(30, kHourMs, 4).empty());
  }
}

TEST_CASE_FIXTURE(PastRuns, "a long run's loss is shared out over its days") {
  add(kMidnight, {}, {warning_of("idle_executors", 0, 30 * kCoreHour)}, 40, 7 * kDayMs);
  CHECK(told().empty());
  add(kMidnight + 30 * kDayMs, {}, {warning_of("idle_executors", 0, 30 * kCoreHour)}, 40, 2 * kDayMs);
  CHECK(told() == Kinds{"idle_executors"});
}

TEST_CASE_FIXTURE(PastRuns, "a finding about a whole run notifies, and a later run without it resolves its alert") {
  options.rule.kinds.insert("driver_time");
  for (int hour = 0; hour < 6; ++hour) {
    const double lost_seconds = hour == 4 ? 0 : 120;
    add(kMidnight + hour * kHourMs, {}, {warning_of("driver_time", lost_seconds)});
  }
  // The first, the second, which makes it last, and the one after the clean run.
  CHECK(told().size() == 3);
}

TEST_CASE("a costly day is found in any order of arrival, across restarts, and with runs told twice") {
  const NotificationRule rule;
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const uint64_t count = 8 + seed % 5;
    std::vector<uint64_t> runs;
    for (uint64_t number = 0; number < count; ++number) runs.push_back(number);
    std::ranges::shuffle(runs, random);
    DailyCosts costs;
    bool found = false;
    for (const uint64_t number : runs) {
      const Timestamp start = kMidnight + static_cast<int64_t>(number) * 100 * kMinuteMs;
      const RunCost half{start, start + kMinuteMs, false, kCoreHour, {{1, kCoreHour / 2}}};
      const RunCost whole{start, start + kHourMs, true, 2 * kCoreHour, {{1, kCoreHour * 1.01}}};
      for (const RunCost& cost : {half, half, whole}) found |= !costs.add(number, cost, rule).empty();
      costs = read_costs(stored_json(costs));
    }
    CHECK(found == (count >= 10));
  }
}

TEST_CASE("runs that shared a commit do not count twice when it is tried again") {
  DailyCosts costs{.updated_at = kMidnight};
  const auto add_run = [&](int64_t number) {
    const Timestamp start = kMidnight - (number + 1) * kMinuteMs;
    costs.add(static_cast<uint64_t>(number), {start, start + kMinuteMs, true, 100, {{1, 30}}}, {});
  };
  for (int attempt = 0; attempt < 2; ++attempt, costs.updated_at += 8 * kSecondMs) {
    for (int64_t number = 0; number < 50; ++number) add_run(number);
  }
  CHECK(costs.lost.at(1).at(kMidnight / kHourMs - 1) == doctest::Approx(50 * 30));
  costs.updated_at += kHourMs;
  add_run(50);
  CHECK(costs.counted.size() == 5);
}

}  // namespace sparkwatch
