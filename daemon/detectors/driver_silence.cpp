#include "detectors/driver_silence.hpp"

#include <algorithm>
#include <vector>

#include "model/statistics.hpp"

namespace sparkwatch {
namespace {

// How long a piece of open work could keep the log waiting, going by its past.
struct ExpectedSilence {
  int64_t ms = 0;
  bool is_certain = false;
};

// Task events are held back until they fill Spark's buffers. A stage with more tasks to go than those can hide must
// write again, unless every one of its slots hangs.
ExpectedSilence expected_of(const StageAttempt& attempt, int64_t unflushed_bytes) {
  constexpr int64_t kLeastTasks = 10;
  int64_t longest_ms = 1;
  int64_t finished = 0;
  for (const Task& task : attempt.tasks) {
    longest_ms = std::max<int64_t>(longest_ms, task.duration_ms);
    finished += task.succeeded() ? 1 : 0;
  }
  if (finished == 0) return {};
  // What a task reads tells little if all that have finished were empty.
  const bool is_typical = attempt.volume.rows_in() + attempt.volume.bytes_in() > 0 && finished >= kLeastTasks;
  const int64_t slots = std::max<int64_t>(std::ssize(attempt.open_tasks), 1);
  const int64_t hidden = unflushed_bytes / std::max<int64_t>(attempt.task_event_bytes / std::ssize(attempt.tasks), 1);
  const int64_t left = std::max<int64_t>(attempt.planned_tasks - finished, 1);
  return {.ms = (std::min(left, hidden) / slots + 1) * longest_ms, .is_certain = is_typical && left > hidden + slots};
}

// A stream reports each batch, and every ten seconds while it has no data.
ExpectedSilence expected_of(const Stream& stream) {
  constexpr int64_t kLeastReports = 3;
  return {.ms = stream.longest_silence_ms, .is_certain = stream.reports >= kLeastReports};
}

}  // namespace

DriverSilence judge_driver_silence(const Run& run, std::span<const Query* const> busy, int64_t silent_ms,
                                   int64_t unflushed_bytes, const Tuning& tuning) {
  std::vector<ExpectedSilence> open_work;
  for (const Query* query : busy) {
    const size_t before = open_work.size();
    for (const auto& stage : query->stages) {
      if (!stage->attempts.empty() && stage->attempts.back().status == Status::running)
        open_work.push_back(expected_of(stage->attempts.back(), unflushed_bytes));
    }
    // Its next stage's start is held back. If the log has long gone on without it, it has only lost its end.
    if (open_work.size() == before && run.latest_event_at - query->latest_event_at < kHourMs) open_work.emplace_back();
  }
  for (const auto& [id, stream] : run.streams) {
    if (stream.active) open_work.push_back(expected_of(stream));
  }
  if (open_work.empty()) return DriverSilence::no_work;

  // Slow work can hold the slots that the rest is waiting for, so the slowest decides.
  const double times = ratio(silent_ms, std::max<int64_t>(std::ranges::max(open_work, {}, &ExpectedSilence::ms).ms, 1));
  if (times < 2) return DriverSilence::expected;
  const bool has_cores = busy.empty() || run.cores.empty() || run.cores.back().cores > 0;
  const bool is_proof = has_cores && std::ranges::all_of(open_work, &ExpectedSilence::is_certain) &&
                        times >= tuning[kDriverSilenceFactor] &&
                        static_cast<double>(silent_ms) >= tuning[kDriverSilence];
  return is_proof ? DriverSilence::proof : DriverSilence::unexplained;
}

}  // namespace sparkwatch
