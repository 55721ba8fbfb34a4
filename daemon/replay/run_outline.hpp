#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/query.hpp"
#include "replay/outline.hpp"

namespace sparkwatch {

// What is kept of a query once it has ended.
struct QueryOutline {
  int64_t key = 0;
  std::optional<int64_t> execution_id;
  Period ran;
  std::string call_site;  // of its last stage
  bool writes = false;
  bool is_batch = false;  // of a stream
};

// The part of a run that has not been folded into totals yet: enough of its ended stages and queries to replay them.
class RunOutline {
 public:
  // Replaces an earlier outline of the same attempt.
  void add(StageOutline stage);
  void add(QueryOutline query) { queries_.push_back(std::move(query)); }
  [[nodiscard]] bool has(int32_t stage_id, int32_t attempt) const;
  // Keeps what a query's fixes make of one of its stages. `stage` is the finer outline that they were priced on.
  void add_fixes(const StageOutline& stage, std::span<const StageFix* const> fixes);

  [[nodiscard]] std::span<const StageOutline> stages() const { return stages_; }
  [[nodiscard]] std::span<const QueryOutline> queries() const { return queries_; }  // in the order of their ends

  [[nodiscard]] bool is_full() const;
  // Moves out the ended queries, with their stages.
  RunOutline take_ended();

 private:
  std::vector<StageOutline> stages_;
  std::vector<QueryOutline> queries_;
  std::unordered_map<int64_t, size_t> by_stage_;
};

}  // namespace sparkwatch
