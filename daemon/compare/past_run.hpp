#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "compare/setting_diff.hpp"
#include "model/run.hpp"

namespace sparkwatch::compare {

// A good run, in the few figures by which it is set beside its job's other runs.
struct PastRun {
  uint64_t key = 0;
  Timestamp started_at = 0;
  Timestamp ended_at = 0;
  int64_t length_ms = 0;   // of a shell, only the time in which a query was open
  int64_t waiting_ms = 0;  // the part of that in which no task ran
  int64_t skew_ms = 0;
  int64_t input_bytes = 0;
  int64_t input_rows = 0;
  double cores = 0;  // on average, while tasks ran

  // Hashes of its queries' shapes, of their final plans and of its settings.
  uint64_t work = 0;
  uint64_t plans = 0;
  uint64_t settings = 0;
  // Two MinHash sketches agree in about the share of places in which their sets do.
  std::string feature_sketch;
  std::string table_sketch;
};

// A stream or a server runs until it is stopped, so its length says nothing.
bool has_own_length(const Run& run);

// Of a log that has ended or is given up, read with its shapes. Empty unless the run did its work.
std::optional<PastRun> past_run_of(const Run& run, uint64_t key);

// The tuning settings that its queries ran with.
SettingValues settings_of(const Run& run);

// Also true after a small change to the code, but not of the same code on other tables.
bool does_similar_work(const PastRun& left, const PastRun& right);

}  // namespace sparkwatch::compare
