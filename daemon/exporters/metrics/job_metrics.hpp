#pragma once

#include <prometheus/histogram.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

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
    bool is_other = false;
    bool was_scraped = false;
    Labels directory;
    double cost = 0;  // what it has lost lately
  };
  using Jobs = std::map<Labels, Entry>;

  // The job's own entry if there is room for it, or else `other`. `more_cost` is what it has just lost.
  Jobs::value_type& entry_for(const Job& job, bool live, double more_cost, Timestamp now);
  Jobs::value_type& other_entry_for(const Job& job);
  bool make_room(bool live, double cost);
  Jobs::iterator least_worth_a_name();
  void drop_name(Jobs::iterator entry);
  void note_unnamed(uint64_t job_key, double cost);
  [[nodiscard]] int64_t named_jobs() const;

  std::mutex mutex_;
  MetricOptions options_;
  Jobs jobs_;
  std::map<uint64_t, double> unnamed_costs_;  // of jobs in `other`, by the hash of their labels
  // What a job had to beat to get a name, when one last failed to. It only rises, until a name goes or costs fade.
  std::optional<std::pair<bool, double>> worth_to_beat_;
  Timestamp faded_at_ = 0;
  SkippedLines skipped_;
  std::map<std::string, prometheus::Histogram> read_delays_;  // by directory
  int64_t dropped_ = 0;
};

}  // namespace sparkwatch
