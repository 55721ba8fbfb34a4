#include "model/plan_outline.hpp"

#include <algorithm>
#include <array>

namespace sparkwatch {

const char* name_of(PlanTopic topic) {
  constexpr std::array kNames{"scan", "columns", "filter", "join", "shuffle", "aggregate", "window", "operator"};
  return kNames.at(static_cast<size_t>(topic));
}

void merge_outlines(PlanOutline& whole, PlanOutline part) {
  whole.merge(part);
  for (const auto& [fact, times] : part) whole[fact] = std::max(whole[fact], times);
}

}  // namespace sparkwatch
