#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace sparkwatch {

struct AccumulatorUpdate {
  int64_t id = 0;
  int64_t value = 0;
};

// One accumulator's value in each counted task of a stage. A task that did not report it counts as zero, as in the
// History Server. Takes four bytes a task until a value needs more, and nothing for long runs of zeros:
// under a Union, each task reports the metrics of one input only.
class MetricColumn {
 public:
  explicit MetricColumn(int64_t accumulator) : accumulator_(accumulator) {}

  [[nodiscard]] int64_t accumulator() const { return accumulator_; }
  [[nodiscard]] int64_t total() const { return total_; }
  [[nodiscard]] int64_t at(size_t row) const;
  // The other rows are zero.
  [[nodiscard]] size_t stored_rows() const { return narrow_.size() + wide_.size(); }

  // Calls `visit(row, value)`.
  template <typename Visit>
  void each_stored(Visit visit) const {
    Segment segment;
    for (size_t next = 0; next <= segments_.size(); ++next) {
      const size_t end = next < segments_.size() ? segments_[next].offset : stored_rows();
      for (size_t at = segment.offset; at < end; ++at) visit(segment.row + at - segment.offset, stored(at));
      if (next < segments_.size()) segment = segments_[next];
    }
  }

  // Rows must come in ascending order.
  void set(size_t row, int64_t value);

 private:
  // Consecutive rows, from `row` on, whose values are stored from `offset` on.
  struct Segment {
    uint32_t row = 0;
    uint32_t offset = 0;
  };

  [[nodiscard]] int64_t stored(size_t offset) const { return wide_.empty() ? narrow_[offset] : wide_[offset]; }

  int64_t accumulator_;
  int64_t total_ = 0;
  std::vector<Segment> segments_;  // after the first, which starts at row 0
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
  std::vector<MetricColumn> columns_;
  std::unordered_map<int64_t, size_t> positions_;  // by accumulator id
  int32_t rows_ = 0;
};

}  // namespace sparkwatch
