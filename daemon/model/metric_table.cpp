#include "model/metric_table.hpp"

#include <algorithm>
#include <utility>

#include "model/statistics.hpp"

namespace sparkwatch {

int64_t MetricColumn::at(size_t row) const {
  if (row >= stored_rows()) return 0;
  return wide_.empty() ? narrow_[row] : wide_[row];
}

void MetricColumn::set(size_t row, int64_t value) {
  if (value == 0 || row < stored_rows()) return;
  total_ = saturating_add(total_, value);
  if (wide_.empty() && std::in_range<int32_t>(value)) {
    if (narrow_.size() < row) narrow_.resize(row);
    narrow_.push_back(static_cast<int32_t>(value));
    return;
  }
  if (wide_.empty()) {
    wide_.assign(narrow_.begin(), narrow_.end());
    narrow_ = std::vector<int32_t>();
  }
  wide_.resize(row);
  wide_.push_back(value);
}

int32_t MetricTable::add_row(std::span<const AccumulatorUpdate> updates) {
  auto column = columns_.begin();
  for (const auto& [id, value] : updates) {
    // Tasks of one stage mostly list the same ids in the same order, so the next column is the one.
    if (column == columns_.end() || column->accumulator() != id) {
      column = std::ranges::lower_bound(columns_, id, {}, &MetricColumn::accumulator);
      if (column == columns_.end() || column->accumulator() != id) column = columns_.emplace(column, id);
    }
    column->set(rows_, value);
    ++column;
  }
  return rows_++;
}

const MetricColumn* MetricTable::find(int64_t accumulator) const {
  const auto column = std::ranges::lower_bound(columns_, accumulator, {}, &MetricColumn::accumulator);
  return column != columns_.end() && column->accumulator() == accumulator ? &*column : nullptr;
}

}  // namespace sparkwatch
