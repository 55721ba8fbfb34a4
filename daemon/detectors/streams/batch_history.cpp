#include "detectors/streams/batch_history.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "model/statistics.hpp"
#include "model/units.hpp"

namespace sparkwatch {

BatchSample median_sample(std::span<const BatchSample> samples) {
  std::vector<double> values(samples.size());
  const auto median_of = [&](auto figure) {
    std::ranges::transform(samples, values.begin(), figure);
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  };
  BatchSample typical{.from = samples.front().from,
                      .to = samples.back().to,
                      .waited = std::ranges::any_of(samples, &BatchSample::waited)};
  for (const auto figure : {&BatchSample::batch_ms, &BatchSample::rows, &BatchSample::input_rate, &BatchSample::backlog,
                            &BatchSample::watermark_lag_ms, &BatchSample::state_rows}) {
    typical.*figure = median_of(std::mem_fn(figure));
  }
  for (size_t phase = 0; phase < kBatchPhases; ++phase) {
    typical.phase_ms.at(phase) = median_of([&](const BatchSample& sample) { return sample.phase_ms.at(phase); });
  }
  return typical;
}

void BatchHistory::add(const BatchProgress& batch) {
  constexpr int64_t kSampleMs = 4 * kSecondMs;
  constexpr int64_t kLongSampleMs = 10 * kMinuteMs;
  constexpr size_t kMostSamples = 150;
  constexpr size_t kMostInSample = 100;
  constexpr int64_t kLeastWaitMs = 250;
  // The first batch after a start warms up, and takes all that came while the stream was down.
  if (const std::optional<BatchProgress> previous = previous_; previous) {
    const bool waited = batch.started_at - previous->ended_at() > std::max(kLeastWaitMs, previous->duration_ms / 20);
    has_waited_ |= waited;
    learn_trigger(batch, waited);
    BatchSample& one = open_.emplace_back(BatchSample{
        .from = previous->ended_at(),
        .to = batch.ended_at(),
        .batch_ms = static_cast<double>(batch.duration_ms),
        .rows = static_cast<double>(batch.input_rows),
        .input_rate = batch.input_rate,
        .backlog = batch.backlog.value_or(Backlog{}).amount,
        .watermark_lag_ms = static_cast<double>(batch.watermark > 0 ? batch.started_at - batch.watermark : 0),
        .state_rows = static_cast<double>(batch.state_rows),
        .waited = waited});
    std::ranges::copy(batch.phase_ms, one.phase_ms.begin());
  }
  previous_ = batch;
  if (open_.empty() || (open_.back().to - open_.front().from < kSampleMs && open_.size() < kMostInSample)) return;
  if (samples_.size() == kMostSamples) samples_.erase(samples_.begin());
  samples_.push_back(median_sample(open_));
  open_.clear();

  const Timestamp long_from = long_samples_.empty() ? samples_.front().from : long_samples_.back().to;
  if (samples_.back().to - long_from < kLongSampleMs) return;
  if (long_samples_.size() == kMostSamples) long_samples_.erase(long_samples_.begin());
  const auto first = std::ranges::find_if(samples_, [&](const BatchSample& each) { return each.to > long_from; });
  long_samples_.push_back(median_sample({first, samples_.end()}));
}

double BatchHistory::batch_time_noise() const {
  constexpr double kMedianStepInDeviations = 0.954;
  std::vector<double> steps;
  for (size_t at = 1; at < samples_.size(); ++at)
    steps.push_back(std::abs(std::log1p(samples_[at].batch_ms) - std::log1p(samples_[at - 1].batch_ms)));
  return median(std::move(steps)) / kMedianStepInDeviations;
}

void BatchHistory::learn_trigger(const BatchProgress& batch, bool waited) {
  constexpr int64_t kStepMs = 500;
  constexpr int64_t kJitterMs = 50;
  constexpr int kBatchesToBeSure = 3;
  const int64_t spacing = (batch.started_at - previous_.value().started_at + kStepMs / 2) / kStepMs * kStepMs;
  const bool fits = waited && spacing > 0 && batch.started_at % spacing <= kJitterMs;
  on_time_ = !fits ? 0 : spacing == spacing_ms_ ? on_time_ + 1 : 1;
  spacing_ms_ = spacing;
  if (on_time_ == kBatchesToBeSure) trigger_ms_ = std::min(trigger_ms_.value_or(spacing), spacing);
}

}  // namespace sparkwatch
