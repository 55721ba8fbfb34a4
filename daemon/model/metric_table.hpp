#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace sparkwatch {

struct AccumulatorUpdate {
  int64_t id = 0;
  int64_t value = 0;
};

// One accumulator's value in each counted task of a stage. A task that did not report it counts as zero, as in the
// History Server. Takes four bytes a task until a value needs more, and nothing while all are zero.
class MetricColumn {
 public:
  explicit MetricColumn(int64_t accumulator) : accumulator_(accumulator) {}

  [[nodiscard]] int64_t accumulator() const { return accumulator_; }
  [[nodiscard]] int64_t total() const { return total_; }
  [[nodiscard]] int64_t at(size_t row) const;
  // Every row from this one on is zero.
  [[nodiscard]] size_t stored_rows() const { return narrow_.size() + wide_.size(); }

  template <typename Visit>
  void each_stored(Visit visit) const {
    for (const int32_t value : narrow_) visit(int64_t{value});
    for (const int64_t value : wide_) visit(value);
  }

  // Rows must come in ascending order.
  void set(size_t row, int64_t value);

 private:
  int64_t accumulator_;
  int64_t total_ = 0;
  std::vector<int32_t> narrow_;
  std::vector<int64_t> wide_;
};

// A stage's SQL metrics by accumulator id, which needs no plan: a row for each counted task.
class MetricTable {
 public:
  // Returns the new row.
  int32_t add_row(std::span<const AccumulatorUpdate> updates);

  [[nodiscard]] const MetricColumn* find(int64_t accumulator) const;
  [[nodiscard]] std::span<const MetricColumn> columns() const { return columns_; }
  [[nodiscard]] int32_t rows() const { return rows_; }

 private:
  std::vector<MetricColumn> columns_;  // by ascending accumulator id
  int32_t rows_ = 0;
};

}  // namespace sparkwatch
