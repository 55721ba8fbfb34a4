#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/query_keeper.hpp"
#include "recorder/daemon_state.hpp"
#include "recorder/recorded_run.hpp"
#include "store/finding_progress.hpp"

namespace sparkwatch {

// What is stored of a run: its row, its queries and its findings. Only the latest version of each since the last commit
// is kept.
class RunStorage {
 public:
  RunStorage(DaemonState& state, const RecordedRun& recorded);

  // Takes up where an earlier reading of the run stopped.
  void resume(Database& database);

  // A review that `is_replay` has been stored by an earlier reading.
  void on_review(const Review& review, bool is_replay);
  void on_run_review(const RunReview& review);
  // The query on whose page a finding of the latest review is shown.
  [[nodiscard]] int64_t query_key(const Finding& finding, const Query& query) const;

  // Before each commit.
  void flush(const Run& run);
  [[nodiscard]] bool has_findings() const { return !findings_.empty(); }
  // The ids of the findings that `save` will delete.
  [[nodiscard]] std::vector<std::string> withdrawn() const;
  // What earlier commits have done about the findings that `save` will store. New ones are left out.
  [[nodiscard]] ProgressById load_progress(Database& database) const;
  void save(Database& database, const Run& run, const ProgressById& progress, bool ended);
  // After each commit.
  void clear();

 private:
  void put(const Review& review, const Finding& finding);
  void withdraw_tentative(int64_t unit);
  std::optional<int64_t> stored_query_key(const std::string& id);

  DaemonState& state_;
  const RecordedRun& recorded_;
  std::map<std::string, int64_t> tentative_;
  std::map<std::string, std::optional<FindingRecord>> findings_;  // by id; empty if withdrawn
  std::vector<KeptChange> queries_;                               // packed
  QueryKeeper keeper_;
};

}  // namespace sparkwatch
