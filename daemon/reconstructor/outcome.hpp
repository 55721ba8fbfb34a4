#pragma once

#include <optional>

#include "model/query.hpp"

namespace sparkwatch {

// Decides whether a run failed. Spark often logs exit code 0 for a driver that raised, so it goes by what came last.
class RunOutcome {
 public:
  explicit RunOutcome(Run& run) : run_(run) {}

  void on_query_closed(const Query& query);
  void on_stream_failed(const Stream& stream, Error error);
  void on_application_end(int64_t exit_code);
  // Why the run has failed, if its log ends here.
  [[nodiscard]] std::optional<RunFailure> final_failure() const;
  // Once every query is closed. Sets the run's final status, and adds its failure.
  void conclude();

 private:
  Run& run_;
  std::optional<RunFailure> last_error_;  // unless the driver has gone on to other work since
  Timestamp last_error_started_at_ = 0;
  std::optional<RunFailure> starved_;  // work that ended without ever having had an executor
  int64_t exit_code_ = 0;
  Timestamp ended_at_ = 0;
};

// A failure that points at the query, and at its stage that failed or is still running.
RunFailure failure_in(const Query& query, RunFailure::Sign sign);

}  // namespace sparkwatch
