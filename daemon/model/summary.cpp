#include "model/summary.hpp"

namespace sparkwatch {

void QuerySummary::add(const QuerySummary& more) {
  completed += more.completed;
  cut_short += more.cut_short;
  failed_runs += more.failed_runs;
  merge_outlines(planned, more.planned);
  merge_outlines(executed, more.executed);
}

}  // namespace sparkwatch
