#include "replay/coverage.hpp"

#include <algorithm>

namespace sparkwatch {

Coverage::Coverage(std::vector<Period> periods) {
  std::ranges::sort(periods, {}, &Period::from);
  for (Period period : periods) {
    if (!periods_.empty()) period.from = std::max(period.from, periods_.back().to);
    if (period.ms() <= 0) continue;
    before_.push_back(periods_.empty() ? 0 : before_.back() + periods_.back().ms());
    periods_.push_back(period);
  }
}

int64_t Coverage::of(Period period) const { return period.ms() <= 0 ? 0 : until(period.to) - until(period.from); }

std::vector<Period> Coverage::gaps_in(Period period) const {
  std::vector<Period> gaps;
  auto next = std::ranges::upper_bound(periods_, period.from, {}, &Period::to);
  for (; next != periods_.end() && next->from < period.to; ++next) {
    if (next->from > period.from) gaps.push_back({period.from, next->from});
    period.from = next->to;
  }
  if (period.ms() > 0) gaps.push_back(period);
  return gaps;
}

int64_t Coverage::until(Timestamp time) const {
  const auto after = std::ranges::upper_bound(periods_, time, {}, &Period::from) - periods_.begin();
  return after == 0 ? 0 : before_[after - 1] + std::min(time, periods_[after - 1].to) - periods_[after - 1].from;
}

}  // namespace sparkwatch
