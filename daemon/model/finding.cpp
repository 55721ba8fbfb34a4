#include "model/finding.hpp"

#include <array>
#include <numeric>
#include <utility>

namespace sparkwatch {

const char* name_of(Severity severity) {
  constexpr std::array kNames{"info", "warning", "critical"};
  return kNames.at(static_cast<size_t>(severity));
}

std::optional<Severity> severity_named(std::string_view name) {
  for (const Severity severity : {Severity::info, Severity::warning, Severity::critical}) {
    if (name == name_of(severity)) return severity;
  }
  return std::nullopt;
}

int64_t FindingTally::at_least(Severity severity) const {
  return std::accumulate(by_severity.begin() + static_cast<int>(severity), by_severity.end(), int64_t{0});
}

FindingTally& FindingTally::operator+=(const FindingTally& other) {
  for (size_t level = 0; level < by_severity.size(); ++level) by_severity[level] += other.by_severity[level];
  accepted += other.accepted;
  return *this;
}

bool more_costly(const Finding& left, const Finding& right) {
  return std::pair(left.lost_seconds.value_or(-1), left.severity) >
         std::pair(right.lost_seconds.value_or(-1), right.severity);
}

}  // namespace sparkwatch
