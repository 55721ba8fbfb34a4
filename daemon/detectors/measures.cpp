#include "detectors/measures.hpp"

#include <algorithm>

#include "detectors/inspection.hpp"
#include "detectors/rows/row_growth.hpp"
#include "detectors/tasks/peers.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {

Measures measure(const Query& query) {
  // A median below these would make the ratio one of overheads.
  constexpr int64_t kLeastMs = kSecondMs;
  constexpr int64_t kLeastBytes = kMiB;
  constexpr int64_t kLeastRows = 100'000;
  Measures worst;
  for (const auto& [stage, attempt] : ended_stages(query)) {
    const Tasks tasks = successes_of(attempt);
    const Typical typical = typical_of(tasks);
    for (const Task* task : tasks) {
      worst.task_time_skew = std::max(worst.task_time_skew, ratio(task->run_ms, std::max(typical.ms, kLeastMs)));
      worst.task_bytes_skew =
          std::max(worst.task_bytes_skew, ratio(task->volume.bytes_in(), std::max(typical.bytes, kLeastBytes)));
    }
    if (stage.most_rows_from_one_operator < kLeastRows) continue;
    for (const NodeIndex node : operators_of(query.plan, stage)) {
      const std::optional<RowGrowth> rows = row_growth(query.plan, node, stage);
      if (rows && rows->rows_out >= kLeastRows) worst.fanout = std::max(worst.fanout, rows->factor());
    }
  }
  return worst;
}

}  // namespace sparkwatch
