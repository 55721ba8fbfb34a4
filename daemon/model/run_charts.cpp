#include "model/run_charts.hpp"

#include <algorithm>

namespace sparkwatch {

void BatchSeries::add(const BatchProgress& batch) {
  constexpr size_t kMostSamples = 160;
  const auto slower = [](const BatchProgress& left, const BatchProgress& right) {
    return std::ranges::max(right, left, {}, &BatchProgress::duration_ms);
  };
  if (batches++ % stride != 0) {
    samples.back() = slower(samples.back(), batch);
    return;
  }
  if (samples.size() == kMostSamples) {
    for (size_t at = 0; at < kMostSamples / 2; ++at) samples[at] = slower(samples[2 * at], samples[2 * at + 1]);
    samples.resize(kMostSamples / 2);
    stride *= 2;
  }
  samples.push_back(batch);
}

}  // namespace sparkwatch
