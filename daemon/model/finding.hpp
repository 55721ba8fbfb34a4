#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/task.hpp"

namespace sparkwatch {

enum class Severity : uint8_t { info, warning, critical };

const char* name_of(Severity severity);
std::optional<Severity> severity_named(std::string_view name);

// A measurement or a piece of the plan behind a finding. Text can hold whole expressions and paths.
struct Evidence {
  std::string name;
  std::variant<int64_t, double, bool, std::string> value;
};

// `summary`, `caption`, `notes` and `advice` take only operator, column and table names from the plan, so they may be
// sent to other systems. `evidence` may not.
struct Finding {
  std::string id;  // the same on every read of the same log
  std::string kind;
  std::string cause;  // empty for kinds that have none
  Severity severity = Severity::info;
  bool provisional = false;  // its stage is still running, so it may be withdrawn

  std::optional<int64_t> execution_id;
  std::vector<int32_t> stage_ids;
  int32_t stage_attempt = 0;  // of the first stage
  std::optional<int32_t> node_id;
  std::string node;
  int64_t node_anchor = 0;    // finds the node again in a later plan, where its id may differ
  Timestamp observed_at = 0;  // when its stage completed
  std::string user;
  std::string query;  // a short hash of the query's shape
  std::string host;   // the one to blame, for `slow_executor`

  std::string summary;  // stands alone
  std::string caption;  // a few words to print under the marked node
  std::vector<std::string> notes;
  std::vector<std::string> advice;
  std::vector<Evidence> evidence;
  std::optional<double> lost_seconds;
  std::string caused_by;  // the id of its root, if it is an effect
};

// The order of every report: by time lost, then by severity.
bool more_costly(const Finding& left, const Finding& right);

}  // namespace sparkwatch
