#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/query_keeper.hpp"
#include "pipeline/receiver.hpp"
#include "store/finding_progress.hpp"

namespace sparkwatch {

// Stores a run as its log is read, for the daemon and the one-file report alike: its row, its queries and its findings.
// Only the latest version of each since the last commit is written.
class RunStorage {
 public:
  explicit RunStorage(const RunContext& context) : context_(context), keeper_(context) {}

  // Takes up where an earlier reading of the run stopped. With `reopen`, even what was final then stands only if this
  // reading finds it too.
  void resume(Database& database, bool reopen = false);

  // A review that `is_replay` has been stored by an earlier reading.
  void on_review(const Review& review, bool is_replay);
  void on_run_review(const RunReview& review);
  // The query on whose page a finding of the latest review is shown.
  [[nodiscard]] int64_t query_key(const Finding& finding, const Query& query) const {
    return keeper_.query_of(finding, query);
  }

  // Before each commit.
  void flush(const Run& run) { keeper_.flush(run); }
  [[nodiscard]] bool has_findings() const { return !findings_.empty(); }
  [[nodiscard]] size_t unsaved_rows() const { return findings_.size() + keeper_.changes().size(); }
  // The ids of the findings that `save` will delete.
  [[nodiscard]] std::vector<std::string> withdrawn() const;
  // What earlier commits have done about the findings that `save` will store. New ones are left out.
  [[nodiscard]] ProgressById load_progress(Database& database) const;
  void save(Database& database, const Run& run, const ProgressById& progress, bool ended);
  // After each commit.
  void clear();

 private:
  // The key of a query, or empty for the run as a whole.
  using Reviewed = std::optional<int64_t>;

  void put(const Finding& finding, Reviewed reviewed, Reviewed shown_on, FindingState state, Timestamp observed_at);
  void withdraw_tentative(Reviewed reviewed);

  const RunContext& context_;
  std::map<std::string, Reviewed> tentative_;
  std::map<std::string, std::optional<StoredFinding>> findings_;  // by id; empty if withdrawn
  QueryKeeper keeper_;
};

}  // namespace sparkwatch
