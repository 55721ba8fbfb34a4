#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "store/cursor.hpp"

namespace sparkwatch {

class Database;

enum class FindingOrder : uint8_t { newest, worst };

struct FindingFilter {
  std::optional<std::string> application_id;
  std::optional<std::string> app_name;
  std::optional<std::string> kind;
  Severity min_severity = Severity::info;
  Timestamp observed_since = INT64_MIN;
  std::vector<std::string> words;  // in lower case
  FindingOrder order = FindingOrder::newest;
  Cursor after;
  size_t limit = 100;
};

// The API's answer. An index serves the order, the severity and one more condition. The rest are checked on a bounded
// number of rows, so a page may be short without being the last.
std::string find_findings(Database& database, const FindingFilter& filter);

}  // namespace sparkwatch
