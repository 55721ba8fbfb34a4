#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/stream.hpp"

namespace sparkwatch {

// The figures of a typical micro-batch within some period.
struct BatchSample {
  Timestamp from = 0;
  Timestamp to = 0;
  double batch_ms = 0;
  std::array<double, kBatchPhases> phase_ms{};
  double rows = 0;
  double input_rate = 0;
  double backlog = 0;
  double watermark_lag_ms = 0;
  double state_rows = 0;
  bool waited = false;  // for its trigger or for data, before some batch
};

// Each figure's median. There must be at least one sample.
BatchSample median_sample(std::span<const BatchSample> samples);

// A stream's recent batches since it last started. Quick batches share a sample, so that it covers minutes at least.
class BatchHistory {
 public:
  void add(const BatchProgress& batch);

  // Oldest first.
  [[nodiscard]] std::span<const BatchSample> samples() const { return samples_; }
  // The same for the last day, with a sample for every ten minutes.
  [[nodiscard]] std::span<const BatchSample> long_samples() const { return long_samples_; }
  // The standard deviation of the logarithm of the batch time, apart from any trend.
  [[nodiscard]] double batch_time_noise() const;
  // Whether the latest batch completed a sample.
  [[nodiscard]] bool has_new_sample() const { return open_.empty() && !samples_.empty(); }
  [[nodiscard]] bool has_waited() const { return has_waited_; }
  // Spark does not log the trigger, but a stream that keeps up starts its batches at multiples of the interval.
  [[nodiscard]] std::optional<int64_t> trigger_ms() const { return trigger_ms_; }

 private:
  void learn_trigger(const BatchProgress& batch, bool waited);

  std::vector<BatchSample> samples_;
  std::vector<BatchSample> long_samples_;
  std::vector<BatchSample> open_;  // batches that will make the next sample
  std::optional<BatchProgress> previous_;
  bool has_waited_ = false;
  int64_t spacing_ms_ = 0;
  int on_time_ = 0;  // batches in a row that fit that spacing
  std::optional<int64_t> trigger_ms_;
};

}  // namespace sparkwatch
