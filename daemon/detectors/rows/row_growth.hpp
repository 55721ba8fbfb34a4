#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "model/plan.hpp"
#include "model/stage.hpp"

namespace sparkwatch {

// What a join or a Generate gave in one stage, and what it was truly given.
struct RowGrowth {
  int64_t rows_out = 0;
  std::array<int64_t, 2> rows_in{};  // the second is 0 for a Generate

  [[nodiscard]] int64_t larger_input() const { return std::max(rows_in[0], rows_in[1]); }
  [[nodiscard]] double factor() const;
};

// Counting within one stage keeps the sampling run of a range partitioning from doubling anything. Empty if the node
// gave nothing there, cannot multiply rows, or has an input of unknown size.
std::optional<RowGrowth> row_growth(const Plan& plan, NodeIndex node, const Stage& stage);

}  // namespace sparkwatch
