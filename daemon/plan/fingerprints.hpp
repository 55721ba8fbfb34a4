#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/plan.hpp"

namespace sparkwatch {

// Rows that a query computed and could have cached: those that a join, an aggregate or the like gives, or those that
// an operator is given together with what its function calls make of them. A plain scan is none.
struct ReusableResult {
  NodeIndex node = kNoNode;
  uint64_t fingerprint = 0;
  bool is_of_calls = false;
};

// Recognises the same result in different queries of a run, whichever stored columns each of them keeps. Conditions,
// formulas, files and row counts must all agree.
class ResultFingerprints {
 public:
  // In the plan's order. Subqueries are left out, and with them Spark's own runtime filters.
  std::vector<ReusableResult> results_of(const Plan& plan);
  // What is read from a table after this plan wrote to it matches nothing from before.
  void note_writes(const Plan& plan);

 private:
  uint64_t of_scan(const Node& node);

  std::map<std::string, uint64_t, std::less<>> versions_;  // of the tables that were read
  uint64_t latest_version_ = 0;
};

}  // namespace sparkwatch
