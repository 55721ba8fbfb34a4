#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/account.hpp"
#include "model/stream.hpp"
#include "model/task.hpp"

// A run over time. Each part has a bounded size, however long the run is.
namespace sparkwatch {

// Idle by reason, and then busy.
using CoreTimes = std::array<int64_t, kIdleNames.size() + 1>;

// The account in equal steps. The last one ends at `to`, so it can be shorter.
struct CoreSeries {
  Timestamp from = 0;
  Timestamp to = 0;
  int64_t step_ms = 0;
  std::vector<CoreTimes> steps;
};

// The chain of stages in which each waited for the one before it, and the run's end for the last.
struct CriticalPath {
  struct Link {
    int64_t query_key = 0;
    int32_t stage_id = 0;
    int32_t attempt = 0;
    Timestamp from = 0;
    int64_t ms = 0;
  };

  int64_t stages = 0;
  int64_t stage_ms = 0;
  std::vector<Link> longest;  // longest first
};

// The slowest of every `stride` micro-batches of a stream.
struct BatchSeries {
  int64_t batches = 0;
  int64_t stride = 1;
  std::vector<BatchProgress> samples;

  void add(const BatchProgress& batch);
};

struct RunCharts {
  CoreSeries cores;
  CriticalPath critical_path;
  std::map<std::string, BatchSeries> streams;  // a few of Run::streams, by id
};

}  // namespace sparkwatch
