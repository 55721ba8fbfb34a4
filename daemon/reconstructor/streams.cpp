// What the Reconstructor does for streaming queries and their micro-batches.
#include <algorithm>
#include <utility>

#include "model/text.hpp"
#include "reconstructor/reconstructor.hpp"
#include "reconstructor/stream_plan.hpp"

namespace sparkwatch {
namespace {

// Past a few streams, one that has ended makes room.
void chart_batch(Run& run, const Stream& stream) {
  constexpr size_t kMostCharted = 8;
  auto& charted = run.charts.streams;
  if (charted.size() == kMostCharted && !charted.contains(stream.id)) {
    const auto ended = std::ranges::find_if(charted, [&](const auto& each) { return !run.streams[each.first].active; });
    if (ended == charted.end()) return;
    charted.erase(ended);
  }
  if (stream.latest) charted[stream.id].add(*stream.latest);
}

}  // namespace

void Reconstructor::on(events::StreamEvent& event) {
  using enum events::StreamEvent::Type;
  constexpr size_t kMostStreams = 200;
  if (event.time > 0) advance_clock(event.time);
  if (run_.streams.size() == kMostStreams && !run_.streams.contains(event.id)) {
    const auto stalest = std::ranges::min_element(
        run_.streams, {}, [](const auto& each) { return std::pair(each.second.active, each.second.reported_at); });
    run_.charts.streams.erase(stalest->first);
    run_.streams.erase(stalest);
  }
  Stream& stream = run_.streams[event.id];
  stream.id = event.id;
  if (!event.name.empty()) stream.name = std::move(event.name);
  if (event.type == started) ++stream.starts;
  if (event.type == progress) {
    stream.latest = event.batch;
    chart_batch(run_, stream);
  }
  if (event.type == progress || event.type == idle) {
    if (stream.reported_at > 0)
      stream.longest_silence_ms = std::max(stream.longest_silence_ms, run_.latest_event_at - stream.reported_at);
    ++stream.reports;
  }
  stream.reported_at = run_.latest_event_at;
  stream.active = event.type != ended;
  stream.idle = event.type == idle;

  const bool failed = event.error && !event.error->cancelled && !run_.has_ended();
  if (failed) {
    outcome_.on_stream_failed(stream, redactor_.masked(std::move(*event.error), nullptr));
    observer_.on_stream_failed();
  }
  if (event.type == progress || event.type == idle) observer_.on_stream_report(stream);
}

// Spark wraps each micro-batch in an execution, and runs its jobs in others inside that one.
void Reconstructor::join_to_outer_execution(Query& inner) {
  if (!inner.batch || !inner.id) return;
  const auto outer = std::ranges::find_if(queries_, [&](const auto& entry) {
    const Query& query = entry.second.query;
    return query.batch == inner.batch && query.id && query.id < inner.id;
  });
  if (outer == queries_.end()) return;
  OpenQuery& open = outer->second;
  open.query.wraps_failure |= inner.status == Status::failed;
  if (inner.stages.empty()) return;
  inner.continues_batch = std::exchange(open.has_inner_work, true);
  const std::vector<LoggedPlan>& plans = open.query.logged_plans;
  if (!plans.empty() && !inner.logged_plans.empty() && contains(inner.logged_plans.back().json, kBatchScanName))
    inner.stream_plan = plans.back().json;
}

}  // namespace sparkwatch
