#include "replay/savings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sparkwatch {
namespace {

// Beyond this many, the fixes that change their own stages least are replayed as one.
constexpr size_t kMostReplayedAlone = 12;

struct Gain {
  double ms = 0;
  double core_ms = 0;
};

Gain gain(const Outcome& before, const Outcome& after) {
  return {static_cast<double>(std::max<int64_t>(before.ms - after.ms, 0)),
          static_cast<double>(std::max<int64_t>(before.core_ms - after.core_ms, 0))};
}

template <typename Visit>
void each_step(const Schedule& schedule, const Fix& fix, Visit visit) {
  for (const StageFix& stage : fix.stages) {
    const auto found = schedule.by_stage.find(stage_key(stage.stage_id, stage.attempt));
    if (found != schedule.by_stage.end()) visit(found->second);
  }
}

// How much shorter each fix's own stages get. A fix of something else comes before them all.
std::vector<double> local_gains(const Schedule& schedule, std::span<const Fix> fixes, const Outcome& before,
                                const Outcome& after) {
  std::vector<double> gains;
  for (const Fix& fix : fixes) {
    double& ms = gains.emplace_back(fix.stages.empty() ? static_cast<double>(before.ms) + 1 : 1);
    each_step(schedule, fix, [&](int32_t step) {
      ms += static_cast<double>(std::max<int64_t>(before.step_ms[step] - after.step_ms[step], 0));
    });
  }
  return gains;
}

// Fixes that need others belong together if their stages ran at the same time.
void group_by_time(const Schedule& schedule, std::span<const Fix> fixes, const std::vector<size_t>& needing_others,
                   std::vector<Saving>& savings) {
  std::vector<std::pair<Period, size_t>> spans;
  for (const size_t index : needing_others) {
    Period span{schedule.period.to, schedule.period.from};
    each_step(schedule, fixes[index], [&](int32_t step) {
      const Period ran = schedule.steps[step].stage->ran;
      span = {std::min(span.from, ran.from), std::max(span.to, ran.to)};
    });
    spans.emplace_back(span.ms() < 0 ? schedule.period : span, index);
  }
  std::ranges::stable_sort(spans, {}, [](const auto& each) { return each.first.from; });
  Timestamp until = INT64_MIN;
  size_t group = 0;
  for (const auto& [span, index] : spans) {
    if (span.from >= until) group = index;
    until = std::max(until, span.to);
    savings[index].group = group;
  }
}

}  // namespace

std::vector<Saving> share_savings(const Schedule& schedule, std::span<const Fix> fixes, const Scenario& base) {
  const auto replay_with = [&](const auto& is_chosen) {
    Scenario scenario = base;
    for (size_t index = 0; index < fixes.size(); ++index) {
      if (is_chosen(index)) scenario.fix.include(fixes[index]);
    }
    return replay(schedule, scenario);
  };
  const Outcome none = replay(schedule, base);
  const Outcome all = replay_with([](size_t) { return true; });

  const std::vector<double> local = local_gains(schedule, fixes, none, all);
  std::vector<size_t> by_gain(fixes.size());
  std::iota(by_gain.begin(), by_gain.end(), 0);
  std::ranges::stable_sort(by_gain, std::greater(), [&](size_t index) { return local[index]; });
  std::vector<size_t> batch_of(fixes.size());
  std::vector<double> batch_gain(std::min(fixes.size(), kMostReplayedAlone + 1));
  for (size_t rank = 0; rank < fixes.size(); ++rank) {
    batch_gain[batch_of[by_gain[rank]] = std::min(rank, kMostReplayedAlone)] += local[by_gain[rank]];
  }

  // A batch's weight is the mean of what it saves when it is made first and when it is made last.
  std::vector<Gain> first(batch_gain.size(), gain(none, all));
  std::vector<Gain> last = first;
  Gain weights;
  for (size_t batch = 0; batch < batch_gain.size(); ++batch) {
    if (batch_gain.size() > 1) {
      first[batch] = gain(none, replay_with([&](size_t index) { return batch_of[index] == batch; }));
      last[batch] = gain(replay_with([&](size_t index) { return batch_of[index] != batch; }), all);
    }
    weights.ms += first[batch].ms + last[batch].ms;
    weights.core_ms += first[batch].core_ms + last[batch].core_ms;
  }

  const Gain total = gain(none, all);
  std::vector<Saving> savings;
  std::vector<size_t> needing_others;
  for (size_t index = 0; index < fixes.size(); ++index) {
    const size_t batch = batch_of[index];
    const double part = local[index] / batch_gain[batch];
    const auto share = [&](double Gain::*measure) {
      return std::llround(total.*measure * part * (first[batch].*measure + last[batch].*measure) /
                          std::max(weights.*measure, 1.0));
    };
    const double joint = std::max(first[batch].ms, last[batch].ms);
    // In a batch, stages side by side each deserve all of its saving, and stages in a row only their own.
    const double own = part < 1 ? std::min(joint, local[index]) : joint;
    savings.push_back({share(&Gain::ms), share(&Gain::core_ms), std::max(share(&Gain::ms), std::llround(own)), index});
    if (own > 2 * first[batch].ms * part) needing_others.push_back(index);
  }
  group_by_time(schedule, fixes, needing_others, savings);
  return savings;
}

}  // namespace sparkwatch
