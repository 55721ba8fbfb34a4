#include "model/metric_table.hpp"

#include <algorithm>
#include <utility>

#include "model/statistics.hpp"

namespace sparkwatch {

int64_t MetricColumn::at(size_t row) const {
  const auto next = std::ranges::upper_bound(segments_, row, {}, [](Segment each) { return size_t{each.row}; });
  const Segment segment = next == segments_.begin() ? Segment() : *(next - 1);
  const size_t offset = segment.offset + row - segment.row;
  return offset < (next == segments_.end() ? stored_rows() : next->offset) ? stored(offset) : 0;
}

void MetricColumn::set(size_t row, int64_t value) {
  constexpr size_t kMostStoredZeros = 8;
  const Segment last = segments_.empty() ? Segment() : segments_.back();
  const size_t next_row = last.row + stored_rows() - last.offset;
  if (value == 0 || row < next_row) return;
  total_ = saturating_add(total_, value);
  size_t zeros = row - next_row;
  if (zeros > kMostStoredZeros) {
    segments_.push_back({static_cast<uint32_t>(row), static_cast<uint32_t>(stored_rows())});
    zeros = 0;
  }
  if (wide_.empty() && std::in_range<int32_t>(value)) {
    if (zeros > 0) narrow_.resize(narrow_.size() + zeros);
    narrow_.push_back(static_cast<int32_t>(value));
    return;
  }
  if (wide_.empty()) {
    wide_.assign(narrow_.begin(), narrow_.end());
    narrow_ = std::vector<int32_t>();
  }
  wide_.resize(wide_.size() + zeros);
  wide_.push_back(value);
}

int32_t MetricTable::add_row(std::span<const AccumulatorUpdate> updates) {
  size_t position = 0;
  for (const auto& [id, value] : updates) {
    // Tasks of one stage mostly list the same ids in the same order, so the next column is the one.
    if (position == columns_.size() || columns_[position].accumulator() != id) {
      position = positions_.try_emplace(id, columns_.size()).first->second;
      if (position == columns_.size()) columns_.emplace_back(id);
    }
    columns_[position++].set(rows_, value);
  }
  return rows_++;
}

const MetricColumn* MetricTable::find(int64_t accumulator) const {
  const auto found = positions_.find(accumulator);
  return found == positions_.end() ? nullptr : &columns_[found->second];
}

}  // namespace sparkwatch
