#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "model/finding.hpp"

namespace sparkwatch {

// One problem in many queries of a run, be they a stream's batches or the rounds of a loop.
class Recurrence {
 public:
  using Weight = std::pair<Severity, double>;

  // Whether it is the worst so far. `new_share` of its query's time came after the earlier ones' had ended.
  bool add(const Finding& occurrence, Weight weight, double new_share = 1);
  // The next occurrence then gives the words, however mild it is.
  void forget_worst() { worst_weight_.reset(); }

  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] const Finding& worst() const { return worst_; }
  // `words` with the count and the costs of all occurrences.
  [[nodiscard]] Finding with_totals(Finding words) const;

 private:
  Finding worst_;
  std::optional<Weight> worst_weight_;
  int64_t count_ = 0;
  int64_t lost_ms_ = 0;
  int64_t joint_lost_ms_ = 0;
  int64_t lost_core_ms_ = 0;
};

}  // namespace sparkwatch
