#include "model/plan.hpp"

#include <algorithm>
#include <array>

#include "model/statistics.hpp"

namespace sparkwatch {

const char* name_of(Unit unit) {
  constexpr std::array kNames{"count", "bytes", "ms", "ns", "ratio"};
  return kNames.at(static_cast<size_t>(unit));
}

const Metric* Node::metric(Meaning meaning) const {
  const auto found = std::ranges::find(metrics, meaning, &Metric::meaning);
  return found == metrics.end() ? nullptr : &*found;
}

std::optional<int64_t> Node::total(Meaning meaning) const {
  std::optional<int64_t> sum;
  for (const Metric& each : metrics) {
    if (each.meaning != meaning || !each.figures) continue;
    sum = saturating_add(sum.value_or(0), each.figures->total / (each.unit == Unit::ns ? 1'000'000 : 1));
  }
  return sum;
}

std::string_view Node::metadata_value(std::string_view key) const {
  const auto found = std::ranges::find_if(metadata, [&](const auto& entry) { return entry.first == key; });
  return found == metadata.end() ? std::string_view() : std::string_view(found->second);
}

std::span<const NodeIndex> Plan::nodes_in(int32_t stage_id) const {
  const auto found = nodes_by_stage.find(stage_id);
  return found == nodes_by_stage.end() ? std::span<const NodeIndex>() : found->second;
}

}  // namespace sparkwatch
