#include "compare/baseline.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <span>
#include <utility>

#include "model/statistics.hpp"
#include "model/units.hpp"

namespace sparkwatch::compare {
namespace {

constexpr int64_t kWeekMs = 7 * kDayMs;
constexpr int kWeeksRecalled = 5;
constexpr size_t kRecentRuns = 28;
constexpr double kAboutAsLong = 1.5;
constexpr std::array kModeFigures{Figure::length, Figure::input_bytes, Figure::input_rows, Figure::cores};

// A few runs can agree by chance, so their spread is pooled with this one, as if from that many more runs.
constexpr double kAssumedDeviation = 0.15;
constexpr double kAssumedRuns = 6;

double middle_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? 0 : (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

// From the median distance, which outliers do not move.
double deviation_of(std::vector<double> values) {
  constexpr double kNormalScale = 1.4826;
  const double centre = middle_of(values);
  for (double& value : values) value = std::abs(value - centre);
  const auto count = static_cast<double>(values.size());
  const double seen = kNormalScale * middle_of(std::move(values));
  return std::sqrt((count * seen * seen + kAssumedRuns * kAssumedDeviation * kAssumedDeviation) /
                   (count + kAssumedRuns));
}

// Counted from the month's start or from its end.
bool is_same_day_of_month(Timestamp left, Timestamp right) {
  namespace time = std::chrono;
  const auto place = [](Timestamp at) {
    const auto day = time::floor<time::days>(time::sys_time<time::milliseconds>(time::milliseconds(at)));
    const time::year_month_day date(day);
    return std::pair(date.day(), time::sys_days(date.year() / date.month() / time::last) - day);
  };
  return place(left).first == place(right).first || place(left).second == place(right).second;
}

std::span<const PastRun> latest(const std::vector<PastRun>& runs, size_t count) {
  return std::span(runs).last(std::min(runs.size(), count));
}

}  // namespace

std::vector<Timestamp> times_to_recall(Timestamp started_at) {
  std::vector<Timestamp> times;
  for (const int days : {1, 2, 3, 4, 5, 6, 29, 30, 31}) times.push_back(started_at - days * kDayMs);
  for (int weeks = 1; weeks <= kWeeksRecalled; ++weeks) times.push_back(started_at - weeks * kWeekMs);
  return times;
}

std::vector<PastRun> peers_of(const PastRun& run, std::vector<PastRun> earlier, size_t min_runs) {
  const bool has_twins = std::cmp_greater_equal(std::ranges::count(earlier, run.work, &PastRun::work), min_runs);
  std::erase_if(earlier, [&](const PastRun& other) {
    return has_twins ? other.work != run.work : !does_similar_work(run, other);
  });
  return earlier;
}

Baseline::Baseline(Timestamp started_at, std::vector<PastRun> peers, const PastRun* ended)
    : started_at_(started_at), peers_(std::move(peers)) {
  constexpr double kMinorShare = 0.15;
  const std::span<const PastRun> recent = latest(peers_, kRecentRuns);
  std::vector<int64_t> intervals;
  for (size_t at = 1; at < recent.size(); ++at) intervals.push_back(recent[at].started_at - recent[at - 1].started_at);
  interval_ms_ = median(std::move(intervals));
  find_main_mode();
  minor_ms_ = kMinorShare * static_cast<double>(usual_ms());
  find_scheduled_mode(ended);
  minor_ms_ = kMinorShare * static_cast<double>(usual_ms());
}

std::optional<Baseline> Baseline::at(Timestamp started_at, std::vector<PastRun> peers, size_t min_runs,
                                     const PastRun* ended) {
  constexpr int64_t kFrequentMs = 3 * kHourMs;
  if (peers.size() < std::max<size_t>(min_runs, 2)) return std::nullopt;
  const int64_t seen_ms = started_at - peers.front().started_at;
  Baseline baseline(started_at, std::move(peers), ended);
  if (baseline.interval_ms_ > kFrequentMs && seen_ms < kWeekMs - std::min(baseline.interval_ms_, kDayMs) / 2) {
    return std::nullopt;
  }
  return baseline;
}

// Other modes and slow runs widen the first estimate, so it takes a few rounds to shed them.
void Baseline::find_main_mode() {
  constexpr int kRounds = 3;
  constexpr double kMostDeviations = 2.5;
  const std::span<const PastRun> recent = latest(peers_, kRecentRuns);
  main_.assign(recent.begin(), recent.end());
  for (int round = 0; round < kRounds; ++round) {
    for (const Figure figure : kModeFigures) {
      const std::vector<double> values = levels(figure, main_);
      const double centre = middle_of(values);
      const double reach = kMostDeviations * deviation_of(values);
      std::erase_if(main_, [&](const PastRun& run) { return std::abs(level(figure, run) - centre) > reach; });
    }
  }
  mode_ = main_;
}

// The runs at this time of the week or the day take the main mode's place if they differ from it by more than chance.
void Baseline::find_scheduled_mode(const PastRun* ended) {
  constexpr double kLeastDeviations = 2.5;
  constexpr size_t kLeastRunsIfShorter = 3;
  const double main_length = middle_of(levels(Figure::length, main_));
  double longest = -HUGE_VAL;
  for (const int64_t period_ms : periods()) {
    const std::vector<PastRun> all = runs_at_same_time(started_at_, period_ms);
    const std::span<const PastRun> newest = latest(all, kWeeksRecalled);
    const std::vector<PastRun> runs(newest.begin(), newest.end());
    if (runs.empty()) continue;
    // One slow run may have been an accident, so it excuses only a run that is slow for the same reason.
    const PastRun& slowest = *std::ranges::max_element(runs, {}, &PastRun::length_ms);
    const auto is_as_slow = [&](const PastRun& run) { return ratio(slowest.length_ms, run.length_ms) <= kAboutAsLong; };
    if (ended != nullptr && runs.size() <= 2 && std::ranges::count_if(runs, is_as_slow) == 1 &&
        !are_alike(slowest, *ended))
      continue;
    const auto differs = [&](Figure figure) {
      const double chance = std::sqrt(1 / static_cast<double>(runs.size()) + 1 / static_cast<double>(main_.size()));
      const std::vector<double> usual = levels(figure, main_);
      return std::abs(middle_of(levels(figure, runs)) - middle_of(usual)) >
             kLeastDeviations * chance * deviation_of(usual);
    };
    const double length = middle_of(levels(Figure::length, runs));
    if (length < longest || !std::ranges::any_of(kModeFigures, differs)) continue;
    // A job that has grown for good also looks shorter in the weeks before, at whatever time.
    const bool is_outgrown = level(Figure::length, runs.back()) > (length + main_length) / 2;
    if (length < main_length && (runs.size() < kLeastRunsIfShorter || is_outgrown)) continue;
    longest = length;
    mode_ = runs;
  }
}

std::vector<int64_t> Baseline::periods() const {
  return interval_ms_ < kDayMs * 3 / 4 ? std::vector{kWeekMs, kDayMs} : std::vector{kWeekMs};
}

// A whole number of periods apart, and at least one.
bool Baseline::is_same_time(Timestamp left, Timestamp right, int64_t period_ms) const {
  const int64_t tolerance_ms = std::clamp(interval_ms_ / 2, kHourMs / 2, std::min(period_ms / 4, kDayMs / 2));
  const int64_t apart_ms = std::abs(left - right) + tolerance_ms;
  return apart_ms >= period_ms && apart_ms % period_ms < 2 * tolerance_ms;
}

std::vector<PastRun> Baseline::runs_at_same_time(Timestamp time, int64_t period_ms) const {
  std::vector<PastRun> runs;
  for (const PastRun& peer : peers_) {
    if (is_same_time(time, peer.started_at, period_ms)) runs.push_back(peer);
  }
  return runs;
}

double Baseline::level(Figure figure, const PastRun& run) const {
  const auto above = [](int64_t value, double least) {
    return std::log(static_cast<double>(std::max<int64_t>(value, 0)) + std::max(least, 1.0));
  };
  switch (figure) {
    case Figure::input_bytes:
      return above(run.input_bytes, static_cast<double>(info_of(Measure::input_bytes).least_change));
    case Figure::input_rows:
      return above(run.input_rows, static_cast<double>(info_of(Measure::input_rows).least_change));
    case Figure::cores:
      return std::log(std::max(run.cores, 1.0));
    case Figure::waiting:
      return above(run.waiting_ms, minor_ms_);
    case Figure::skew:
      return above(run.skew_ms, minor_ms_);
    case Figure::length:
      break;
  }
  return std::log(static_cast<double>(std::max<int64_t>(run.length_ms, 1)));
}

std::vector<double> Baseline::levels(Figure figure, const std::vector<PastRun>& runs) const {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const PastRun& run : runs) values.push_back(level(figure, run));
  return values;
}

// A scheduled mode has few runs, so it borrows the main one's deviation. Its centre is the less certain for that.
Baseline::Spread Baseline::spread_of(Figure figure, const std::vector<PastRun>& mode) const {
  return {middle_of(levels(figure, mode)),
          deviation_of(levels(figure, main_)) * std::sqrt(1 + 1 / static_cast<double>(mode.size()))};
}

int64_t Baseline::usual_ms() const { return length_at(0); }

int64_t Baseline::length_at(double deviations) const {
  const Spread spread = spread_of(Figure::length, mode_);
  return std::llround(
      std::min(std::exp(spread.centre + deviations * spread.deviation), static_cast<double>(kLargestSum)));
}

double Baseline::deviations(Figure figure, const PastRun& run) const {
  const Spread spread = spread_of(figure, mode_);
  return (level(figure, run) - spread.centre) / spread.deviation;
}

const PastRun& Baseline::typical_run() const {
  constexpr double kOutdated = 2;
  std::vector<std::pair<Figure, Spread>> spreads;
  spreads.reserve(kModeFigures.size());
  for (const Figure figure : kModeFigures) spreads.emplace_back(figure, spread_of(figure, mode_));
  return *std::ranges::min_element(mode_, {}, [&](const PastRun& run) {
    double distance = run.plans == mode_.back().plans ? 0 : kOutdated;
    distance += run.settings == mode_.back().settings ? 0 : kOutdated;
    for (const auto& [figure, spread] : spreads) {
      distance += std::abs(level(figure, run) - spread.centre) / spread.deviation;
    }
    return std::pair(distance, -run.started_at);
  });
}

bool Baseline::is_unseen(const PastRun& run, uint64_t PastRun::*hash) const {
  return std::ranges::count(mode_, run.*hash, hash) == 0;
}

bool Baseline::are_alike(const PastRun& left, const PastRun& right) const {
  constexpr double kMostFactor = 1.5;
  constexpr std::array kFigures{Figure::input_bytes, Figure::input_rows, Figure::cores, Figure::waiting, Figure::skew};
  const auto is_near = [&](Figure figure) {
    return std::abs(level(figure, left) - level(figure, right)) <= std::log(kMostFactor);
  };
  return std::ranges::all_of(kFigures, is_near) &&
         is_unseen(left, &PastRun::plans) == is_unseen(right, &PastRun::plans) &&
         is_unseen(left, &PastRun::settings) == is_unseen(right, &PastRun::settings);
}

bool Baseline::has_precedent(int64_t length_ms, const PastRun* run) const {
  constexpr int64_t kRunsOfAMode = 3;
  constexpr double kLeastFactor = 1.3;
  constexpr double kLeastDeviations = 3;
  const double raised_ms = kLeastFactor * static_cast<double>(usual_ms());
  const double long_ms = std::max(
      {static_cast<double>(length_ms) / kAboutAsLong, raised_ms, static_cast<double>(length_at(kLeastDeviations))});
  const auto is_long = [&](const PastRun& peer) { return static_cast<double>(peer.length_ms) >= long_ms; };
  const auto is_scheduled = [&](const PastRun& peer) {
    return std::ranges::any_of(periods(), [&](int64_t period_ms) {
      const std::vector<PastRun> others = runs_at_same_time(peer.started_at, period_ms);
      return !others.empty() && middle_of(levels(Figure::length, others)) >= std::log(raised_ms);
    });
  };
  std::vector<PastRun> precedents;
  for (const PastRun& peer : peers_) {
    if (is_long(peer) && (run == nullptr || are_alike(*run, peer)) && !is_scheduled(peer)) precedents.push_back(peer);
  }
  return std::ranges::any_of(precedents, [&](const PastRun& peer) {
    const bool is_monthly = started_at_ - peer.started_at > 3 * kWeekMs &&
                            is_same_day_of_month(started_at_, peer.started_at) &&
                            is_same_time(started_at_, peer.started_at, kDayMs);
    const auto is_like_it = [&](const PastRun& other) { return are_alike(peer, other); };
    return is_monthly || std::ranges::count_if(precedents, is_like_it) >= kRunsOfAMode;
  });
}

}  // namespace sparkwatch::compare
