#include "model/finding.hpp"

#include <array>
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

bool more_costly(const Finding& left, const Finding& right) {
  return std::pair(left.lost_seconds.value_or(-1), left.severity) >
         std::pair(right.lost_seconds.value_or(-1), right.severity);
}

}  // namespace sparkwatch
