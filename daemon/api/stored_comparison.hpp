#pragma once

#include <cstdint>
#include <string>

#include "compare/comparison.hpp"

namespace sparkwatch {

class Database;

// Two stored runs, compared as `sparkwatch compare` would compare their logs. What the state has of only one of them is
// left out of both, and a sentence in that run's `gaps` says so.
class StoredComparison {
 public:
  // Throws NotKept.
  StoredComparison(Database& database, uint64_t before_key, uint64_t after_key);
  StoredComparison(const StoredComparison&) = delete;
  StoredComparison& operator=(const StoredComparison&) = delete;

  [[nodiscard]] const compare::Comparison& result() const { return result_; }

 private:
  compare::Profile before_;
  compare::Profile after_;
  compare::Comparison result_;  // points into those
};

// The JSON of `compare --format json`, with each run's key as its `path`. Throws NotKept.
std::string comparison_answer(Database& database, uint64_t before_key, uint64_t after_key);

}  // namespace sparkwatch
