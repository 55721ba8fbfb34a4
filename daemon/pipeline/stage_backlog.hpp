#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/query.hpp"

namespace sparkwatch {

// Completed stages of open queries that have not been reviewed yet. Nearly every stage is due at once. It waits only
// - for Spark to log the operators that it ran, or
// - while there is more of the log to read, for other stages to share the cost of building a huge plan.
class StageBacklog {
 public:
  void add(const Query& query, const Stage& stage);
  // They are due again once the query has a new plan.
  void wait_for_plan(const Query& query, const std::vector<const Stage*>& stages);
  std::vector<const Stage*> take_due(const Query& query, bool is_caught_up);
  void forget(const Query& query) { queries_.erase(&query); }

  // Building plans may take a fixed multiple of the bytes read, which keeps the time linear in the log's size.
  void note_read(int64_t bytes) { allowance_ += 2 * bytes; }
  void note_plan_built(const Query& query);

 private:
  using PlanOrigin = std::pair<std::string, int64_t>;
  struct Waiting {
    std::vector<const Stage*> due;
    std::vector<const Stage*> ahead_of_plan;
    PlanOrigin plan;  // the one that they are ahead of
  };

  std::unordered_map<const Query*, Waiting> queries_;
  int64_t allowance_ = 0;
};

}  // namespace sparkwatch
