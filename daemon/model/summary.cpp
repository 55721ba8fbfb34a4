#include "model/summary.hpp"

#include "model/statistics.hpp"

namespace sparkwatch {

TimeUse& TimeUse::operator+=(const TimeUse& other) {
  waiting_ms = saturating_add(waiting_ms, other.waiting_ms);
  skew_ms = saturating_add(skew_ms, other.skew_ms);
  core_ms = saturating_add(core_ms, other.core_ms);
  return *this;
}

void QuerySummary::add(const QuerySummary& more) {
  completed += more.completed;
  cut_short += more.cut_short;
  time_use += more.time_use;
  failed_runs += more.failed_runs;
  merge_outlines(planned, more.planned);
  merge_outlines(executed, more.executed);
}

}  // namespace sparkwatch
