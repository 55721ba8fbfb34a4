#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/finding.hpp"
#include "store/search.hpp"

namespace sparkwatch {

class Database;

enum class FindingOrder : uint8_t { newest, worst };

struct FindingFilter {
  std::optional<std::string> application_id;
  std::optional<std::string> app_name;
  std::optional<std::string> kind;
  Severity min_severity = Severity::info;
  Timestamp observed_since = INT64_MIN;
  FindingOrder order = FindingOrder::newest;
  Search search;
};

// The API's answer. An index serves the order, the severity and one more condition; the rest are checked row by row.
std::string find_findings(Database& database, const FindingFilter& filter);

}  // namespace sparkwatch
