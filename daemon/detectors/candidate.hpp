#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "detectors/advice/wording.hpp"
#include "detectors/impact.hpp"
#include "detectors/inspect.hpp"
#include "model/finding.hpp"
#include "model/fix.hpp"
#include "plan/expressions.hpp"

namespace sparkwatch {

// A finding before it is graded and linked.
struct Candidate : Finding {
  Impact impact;
  Fix fix;
  bool repeats_query_fixes = false;  // of a finding about a run, whose total has that saving already
  NodeIndex at = kNoNode;
  int64_t wanted_partitions = 0;    // if its first advice is to give its stage more of them
  std::optional<std::string> keys;  // tell apart the findings of a stream, whose stages are new in each batch

  // Its fix's change to that stage.
  StageFix& fix_stage(StageRef ref);
  // Has its fix take this much of the tasks' time out of the stage, up to `most_share` of it.
  void remove_work(StageRef ref, double task_ms, double most_share = 1);

  void add_keys(const Expressions& expressions) { add("keys", keys.emplace(joined(expressions))); }
  // Does nothing if the name is unknown.
  void name_table(const std::string& table) {
    if (!table.empty()) subjects.tables.push_back(table);
  }

  template <typename Value>
  void add(std::string name, Value value) {
    if constexpr (std::is_same_v<Value, bool> || std::is_floating_point_v<Value>) {
      evidence.push_back({std::move(name), value});
    } else if constexpr (std::is_integral_v<Value>) {
      evidence.push_back({std::move(name), static_cast<int64_t>(value)});
    } else {
      evidence.push_back({std::move(name), std::string(value)});
    }
  }
};

// Of all its tasks.
int64_t task_time_ms(const StageAttempt& attempt);

std::string finding_id(const Run& run, std::string_view kind, std::string_view anchor);

}  // namespace sparkwatch
