#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/page_json.hpp"
#include "pipeline/receiver.hpp"

namespace sparkwatch {

struct KeptChange {
  enum class Action : uint8_t { put, drop_page, drop };

  Action action = Action::put;
  QueryRow row;      // only its key, unless it is put
  std::string page;  // empty for a query that is only listed
  Timestamp latest_event_at = 0;
};

// Chooses which of one log's queries the pages can show: those with findings and the slowest few in full, and the next
// slowest as a row in a list. What may yet be replaced is not rendered before `flush`.
class QueryKeeper {
 public:
  // The query on which an earlier reading left the finding with this id.
  using EarlierPlace = std::function<std::optional<int64_t>(const std::string&)>;

  // `earlier_place` is asked only after a replay.
  explicit QueryKeeper(std::function<void(KeptChange)> on_change, EarlierPlace earlier_place = {})
      : on_change_(std::move(on_change)), earlier_place_(std::move(earlier_place)) {}

  // Takes every review. One that `is_replay` has had its changes made by an earlier reading.
  void on_review(const PageContext& context, const Review& review, bool is_replay = false);
  void flush(const PageContext& context);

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

  void note_running(const Review& review);
  std::vector<Finding> move_stream_faults(const PageContext& context, const Review& review);
  void confirm_fault(const PageContext& context, const std::string& id);
  void release_batch(const PageContext& context, int64_t key);
  size_t rank(const PageContext& context, Ranked query);
  void demote(const PageContext& context, int64_t key, KeptChange::Action action);
  void list(const PageContext& context, const Query& query, std::string page = {});
  void keep(const PageContext& context, const Query& query, const std::vector<Finding>& findings);

  std::function<void(KeptChange)> on_change_;
  EarlierPlace earlier_place_;
  bool is_replay_ = false;
  int64_t query_count_ = 0;
  std::vector<Ranked> slowest_;
  std::map<int64_t, Running> running_;  // those that have had findings
  std::map<int64_t, Waiting> waiting_;
  std::map<std::string, StreamFault> faults_;  // by finding id
  std::map<int64_t, int> faults_of_batch_;
};

}  // namespace sparkwatch
