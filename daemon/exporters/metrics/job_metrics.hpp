#pragma once

#include <prometheus/histogram.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <span>

#include "exporters/alerts/alert_dispatcher.hpp"
#include "exporters/metrics/exposition.hpp"
#include "exporters/metrics/tally.hpp"

namespace sparkwatch {

using SkippedLines = std::map<SkipReason, int64_t>;

// The metrics that come from logs, with the cap on names and their expiry. Any thread may call it.
class JobMetrics {
 public:
  void configure(const MetricOptions& options);
  void add(const std::map<Job, Tally>& tallies, const SkippedLines& skipped, Timestamp now);
  // From the end of a stage until its log showed that.
  void add_read_delay(const std::string& directory, int64_t delay_ms);
  void expire(std::span<const HeldAlert> held, Timestamp now);
  void expose(Exposition& exposition, std::span<const HeldAlert> held, Timestamp now);

 private:
  struct Entry {
    Tally tally;
    Timestamp updated_at = 0;
  };
  using Jobs = std::map<Labels, Entry>;

  // The job's own entry if there is room for it, or else `other`.
  Jobs::value_type& entry_for(const Job& labels, bool live, Timestamp now);
  bool drop_oldest_history();
  [[nodiscard]] int64_t named_jobs() const;

  std::mutex mutex_;
  MetricOptions options_;
  Jobs jobs_;
  SkippedLines skipped_;
  std::map<std::string, prometheus::Histogram> read_delays_;  // by directory
  int64_t dropped_ = 0;
};

}  // namespace sparkwatch
