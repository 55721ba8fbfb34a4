#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "model/task.hpp"

namespace sparkwatch {

// The parts of a micro-batch's time.
enum class BatchPhase : uint8_t { source, planning, running, checkpoint };
constexpr size_t kBatchPhases = 4;

// What a source has that the stream has not read yet, in the source's own terms.
struct Backlog {
  enum class Unit : uint8_t { offsets, bytes, ms };

  Unit unit = Unit::offsets;
  double amount = 0;
};

// Spark's report on one micro-batch.
struct BatchProgress {
  Timestamp started_at = 0;
  int64_t duration_ms = 0;
  std::array<int64_t, kBatchPhases> phase_ms{};
  int64_t input_rows = 0;
  double input_rate = 0;  // rows a second, like the next
  double processing_rate = 0;
  std::optional<Backlog> backlog;  // few sources report one
  Timestamp watermark = 0;         // 0 if it has none yet
  int64_t state_rows = 0;
  int64_t state_bytes = 0;

  [[nodiscard]] Timestamp ended_at() const { return started_at + duration_ms; }
};

// A streaming query, across its restarts from one checkpoint.
struct Stream {
  std::string id;
  std::string name;  // empty if it was given none
  bool active = true;
  bool idle = false;  // it has found no data since its latest batch
  int64_t starts = 0;
  int64_t reports = 0;  // of progress or idleness
  Timestamp reported_at = 0;
  int64_t longest_silence_ms = 0;  // between two reports
  std::optional<BatchProgress> latest;
};

}  // namespace sparkwatch
