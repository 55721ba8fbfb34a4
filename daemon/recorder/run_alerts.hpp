#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "exporters/alerts/run_sightings.hpp"
#include "recorder/recorded_run.hpp"

namespace sparkwatch {

// Nothing depends on standard output, so a closed one is no reason to fail.
void print_news(std::string_view text);

// What a watched run tells the alert policy and the terminal. Only the latest version of each finding since the last
// commit counts, so a finished log that is read at one go makes no noise about what its later lines take back.
class RunAlerts {
 public:
  explicit RunAlerts(const RecordedRun& recorded) : recorded_(recorded) {}

  // For every review, also one that an earlier reading has recorded.
  void on_review(const Review& review, const RunSightings::QueryKey& query_key, bool is_replay);
  void on_run_review(const RunReview& review, bool is_replay);

  // Puts each finding's latest version in `progress`. `withdrawn` may name findings of an earlier reading.
  RunUpdate take_update(const Run& run, bool finished, const std::vector<std::string>& withdrawn,
                        ProgressById& progress);
  // After the commit: prints the findings that are new, or worse than they were.
  void print() const;
  void clear();

 private:
  [[nodiscard]] SightingContext context() const;
  void note_texts(const Review& review);

  const RecordedRun& recorded_;
  RunSightings sightings_;
  std::map<uint64_t, std::string> texts_;  // by finding
  std::string news_;
};

}  // namespace sparkwatch
