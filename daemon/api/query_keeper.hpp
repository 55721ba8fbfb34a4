#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/receiver.hpp"
#include "store/query_table.hpp"

namespace sparkwatch {

// Which run a log holds, and what the settings say of it.
struct RunContext {
  uint64_t key = 0;
  Timestamp history_before = 0;  // what ended before this is stored and counted, but notifies nobody
  std::string history_server;    // as HistoryLinks takes it
};

// Chooses which of one log's queries the pages can show: those with findings and the slowest few in full, and the next
// slowest as a row in a list. What may yet be replaced is not rendered before `flush`.
class QueryKeeper {
 public:
  explicit QueryKeeper(const RunContext& context) : context_(context) {}

  // The query on which an earlier reading left a finding.
  void note_earlier_place(const std::string& id, int64_t key) { earlier_places_[id] = key; }
  // Retention has removed the batch that showed a stream's finding, so the next batch to have it takes its place.
  void note_page_gone(const std::string& id);

  // Takes every review. One that `is_replay` has had its changes made by an earlier reading.
  void on_review(const Review& review, bool is_replay);
  void flush(const Run& run);

  [[nodiscard]] const std::vector<QueryChange>& changes() const { return changes_; }
  void clear_changes() { changes_.clear(); }

  // The query on which a finding of the latest review is shown.
  [[nodiscard]] int64_t query_of(const Finding& finding, const Query& reviewed) const;
  [[nodiscard]] int64_t query_count() const { return query_count_ + std::ssize(running_); }

 private:
  struct Ranked {
    int64_t key = 0;
    int64_t duration_ms = 0;
    bool has_findings = false;
  };
  struct Running {
    const Query* query = nullptr;  // lives until its final review
    std::vector<Finding> findings;
    bool changed = false;
  };
  struct Waiting {
    Query query;
    std::vector<Finding> findings;
  };
  // A stream has one finding for a fault, in the words of its worst batch.
  struct StreamFault {
    std::pair<std::optional<int64_t>, std::vector<int32_t>> worst;  // execution and stages
    int64_t key = 0;
    bool is_replayed = false;  // the earlier reading may have had other thresholds, and kept another batch or none
  };

  std::vector<Finding> shown_on_its_query(const Review& review);
  void note_running(const Review& review);
  std::vector<Finding> move_stream_faults(const Review& review);
  void confirm_fault(const Run& run, const std::string& id);
  void release_batch(const Run& run, int64_t key);
  size_t rank(const Run& run, Ranked query);
  void demote(const Run& run, int64_t key, QueryChange::Action action);
  void list(const Run& run, const Query& query, std::string page = {});
  void keep(const Run& run, const Query& query, const std::vector<Finding>& findings);

  const RunContext& context_;
  std::vector<QueryChange> changes_;
  std::map<std::string, int64_t> earlier_places_;  // by finding id
  bool is_replay_ = false;
  int64_t query_count_ = 0;
  std::vector<Ranked> slowest_;
  std::map<int64_t, Running> running_;  // those that have had findings
  std::map<int64_t, Waiting> waiting_;
  std::map<std::string, StreamFault> faults_;  // by finding id
  std::map<int64_t, int> faults_of_batch_;
  std::map<std::string, int64_t> earlier_rounds_;  // that show findings of the latest review, by finding id
};

}  // namespace sparkwatch
