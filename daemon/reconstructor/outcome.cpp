#include "reconstructor/outcome.hpp"

#include <algorithm>
#include <utility>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

// A driver that stays longer than this after an error has dealt with it.
constexpr int64_t kLeavesWithinMs = 5 * kMinuteMs;
constexpr size_t kMostStreamFailures = 20;

}  // namespace

RunFailure failure_in(const Query& query, RunFailure::Sign sign) {
  RunFailure failure{.sign = sign, .time = query.latest_event_at, .execution_id = query.id};
  const Status wanted = query.status == Status::failed ? Status::failed : Status::running;
  for (const auto& stage : query.stages) {
    if (stage->attempts.empty() || stage->attempts.back().status != wanted || stage->attempts.back().cancelled)
      continue;
    failure.stage_id = stage->id;
    failure.stage_attempt = stage->attempts.back().number;
  }
  return failure;
}

void RunOutcome::on_query_closed(const Query& query) {
  if (query.status != Status::completed && !query.stages.empty() && run_.executors.empty())
    starved_ = failure_in(query, RunFailure::Sign::no_executors);
  if (query.error && !query.error->cancelled) {
    // The execution around a failed one repeats its error, and knows no stage.
    if (last_error_ && query.stages.empty() && query.started_at <= last_error_started_at_) return;
    last_error_ = failure_in(query, RunFailure::Sign::error);
    last_error_->error = *query.error;
    if (query.batch) last_error_->stream_id = query.batch->stream_id;
    last_error_started_at_ = query.started_at;
  } else if (last_error_ && !query.stages.empty()) {  // tidying up, such as DROP TABLE, starts no stage
    const bool completed_later = query.status == Status::completed && query.started_at > last_error_started_at_;
    // Other streams run on while the driver is leaving.
    const bool is_other_stream = query.batch && query.batch->stream_id != last_error_->stream_id;
    if ((completed_later || query.started_at > last_error_->time) && !is_other_stream) last_error_.reset();
  }
}

void RunOutcome::on_stream_failed(const Stream& stream, Error error) {
  RunFailure failure = last_error_ && last_error_->stream_id == stream.id ? *last_error_ : RunFailure{};
  // The stream's own error wraps that of its failed stage.
  if (!failure.stage_id) failure.error = std::move(error);
  failure.time = last_error_started_at_ = run_.latest_event_at;
  failure.stream_id = stream.id;
  failure.stream_name = stream.name;
  last_error_ = failure;

  std::vector<RunFailure>& failures = run_.failures;
  const auto earlier = std::ranges::find_if(failures, [&](const RunFailure& each) {
    return each.stream_id == stream.id || (!stream.name.empty() && each.stream_name == stream.name);
  });
  if (earlier != failures.end()) failure.occurrences += earlier->occurrences;
  if (earlier != failures.end() || failures.size() == kMostStreamFailures)
    failures.erase(earlier != failures.end() ? earlier : failures.begin());
  failures.push_back(std::move(failure));
}

void RunOutcome::on_application_end(int64_t exit_code) {
  exit_code_ = exit_code;
  ended_at_ = run_.latest_event_at;
  run_.status = exit_code == 0 ? Status::completed : Status::failed;
}

std::optional<RunFailure> RunOutcome::final_failure() const {
  if (!run_.has_ended()) return std::nullopt;
  if (starved_ && run_.executors.empty()) return starved_;
  std::optional<RunFailure> error = last_error_;
  // Only a stream's end tells a failed micro-batch from one that was stopped.
  if (error && !error->stream_id.empty() &&
      std::ranges::count(run_.failures, error->stream_id, &RunFailure::stream_id) == 0) {
    error.reset();
  }
  if (exit_code_ != 0) return error.value_or(RunFailure{.sign = RunFailure::Sign::exit_code});
  const bool is_interactive = run_.serves_users || run_.is_shell();
  return error && !is_interactive && ended_at_ - error->time <= kLeavesWithinMs ? error : std::nullopt;
}

void RunOutcome::conclude() {
  std::optional<RunFailure> failure = final_failure();
  if (!failure) return;
  run_.status = Status::failed;
  if (!failure->stream_id.empty()) return;  // it was added when the stream ended
  failure->time = ended_at_;
  failure->exit_code = exit_code_;
  run_.failures.push_back(std::move(*failure));
}

}  // namespace sparkwatch
