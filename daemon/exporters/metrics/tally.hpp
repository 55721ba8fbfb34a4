#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "detectors/measures.hpp"
#include "model/finding.hpp"

namespace sparkwatch {

// One job's figures: those of one commit, or the sum of many.
struct Tally {
  using FindingClass = std::tuple<std::string, std::string, Severity>;  // kind and cause

  struct Findings {
    int64_t count = 0;
    Timestamp latest_at = 0;
  };

  struct Operator {
    double rows = 0;
    double spill_bytes = 0;
    double seconds = 0;
  };

  // An application, or one micro-batch of a stream.
  struct LatestRun {
    uint64_t key = 0;
    Timestamp started_at = 0;
    Timestamp latest_at = 0;
    Measures worst;
  };

  std::map<FindingClass, Findings> findings;
  std::map<std::string, double> lost_seconds;  // by kind
  std::map<std::string, double> lost_core_seconds;
  std::map<std::string, int64_t> runs;                            // by status
  std::array<int64_t, kIdleNames.size() + 1> core_ms{};           // idle by reason, and then busy
  std::optional<std::pair<Timestamp, int64_t>> latest_completed;  // a run's start, and its duration in ms
  std::map<std::string, Stream> streams;                          // by label
  std::map<std::string, Operator, std::less<>> operators;
  double memory_spill_bytes = 0;
  double disk_spill_bytes = 0;
  std::optional<LatestRun> latest_run;
  bool live = false;  // some of it is not history

  void add_query(uint64_t run_key, const Run& run, const Query& query);
  void add_stage(const StageSummary& stage);
  void add_finding(const FindingClass& which, const Findings& more);
  void add_stream(const std::string& label, const Stream& stream);
  void add(const Tally& other);

 private:
  void add_operator(std::string_view name, const Operator& more);
  void add_run(const LatestRun& run_key);
};

}  // namespace sparkwatch
