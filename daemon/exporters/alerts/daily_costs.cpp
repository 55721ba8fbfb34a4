#include "exporters/alerts/daily_costs.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

using ByHour = DailyCosts::ByHour;

constexpr int64_t kHoursInDay = 24;
constexpr int64_t kHoursKept = 2 * kHoursInDay;  // a log can come a day late
constexpr size_t kMostProblemsOfJob = 200;
constexpr size_t kMostRunsOfJob = 200;
// Ended runs are remembered so that they do not count twice if their commit, which many can share, is tried again.
constexpr int64_t kRememberEndedMs = 2 * kMinuteMs;
constexpr int64_t kMostEndedEarlier = 4;

// Evenly over the time, so that a week-long run is not taken for one day's.
void spread(ByHour& hours, double core_seconds, Timestamp from, Timestamp to) {
  from = std::min(from, to - 1);
  const int64_t last = to / kHourMs;
  for (int64_t hour = std::max(from / kHourMs, last - kHoursKept); hour <= last; ++hour) {
    const int64_t overlap_ms = std::min(to - hour * kHourMs, kHourMs) - std::max<int64_t>(from - hour * kHourMs, 0);
    hours[hour] += core_seconds * static_cast<double>(overlap_ms) / static_cast<double>(to - from);
  }
}

double day_until(const ByHour& hours, int64_t last) {
  double sum = 0;
  for (auto hour = hours.upper_bound(last - kHoursInDay); hour != hours.upper_bound(last); ++hour) sum += hour->second;
  return sum;
}

void drop_old_costs(DailyCosts& costs, int64_t hour) {
  const auto drop = [&](ByHour& hours) { hours.erase(hours.begin(), hours.lower_bound(hour - kHoursKept)); };
  drop(costs.allocated);
  for (auto& [problem, hours] : costs.lost) drop(hours);
  std::erase_if(costs.lost, [](const auto& problem) { return problem.second.empty(); });
  while (costs.lost.size() > kMostProblemsOfJob) {
    costs.lost.erase(
        std::ranges::min_element(costs.lost, {}, [&](const auto& problem) { return day_until(problem.second, hour); }));
  }
  const auto ended_earlier = [&](const auto& run) {
    return run.second.ended && run.second.added_at < costs.updated_at - kRememberEndedMs;
  };
  while (costs.counted.size() > kMostRunsOfJob ||
         std::ranges::count_if(costs.counted, ended_earlier) > kMostEndedEarlier) {
    costs.counted.erase(std::ranges::min_element(costs.counted, {}, [](const auto& run) {
      return std::tuple(!run.second.ended, run.second.added_at, run.second.latest_at);
    }));
  }
}

}  // namespace

std::map<uint64_t, DailyCosts::Day> DailyCosts::add(uint64_t run_key, const RunCost& cost,
                                                    const NotificationRule& rule) {
  const RunCost before = std::exchange(counted[run_key], cost);
  counted[run_key].added_at = updated_at;
  const Timestamp from = std::max(cost.started_at, before.latest_at);
  spread(allocated, cost.core_seconds - before.core_seconds, from, cost.latest_at);
  std::map<uint64_t, double> growth = cost.lost_core_seconds;
  for (const auto& [problem, core_seconds] : before.lost_core_seconds) growth[problem] -= core_seconds;

  const int64_t hour = cost.latest_at / kHourMs;
  std::map<uint64_t, Day> costly;
  for (const auto& [problem, core_seconds] : growth) {
    if (core_seconds != 0) spread(lost[problem], core_seconds, from, cost.latest_at);
    if (core_seconds <= 0) continue;
    // Logs come in any order, so this one may complete a day that ends later.
    for (auto end = allocated.lower_bound(hour); end != allocated.lower_bound(hour + kHoursInDay); ++end) {
      const Day day{day_until(lost[problem], end->first), day_until(allocated, end->first)};
      if (rule.is_costly_day(day.lost_core_seconds, day.core_seconds)) costly[problem] = day;
    }
  }
  drop_old_costs(*this, hour);
  return costly;
}

}  // namespace sparkwatch
