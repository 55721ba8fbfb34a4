#include <re2/re2.h>

#include <charconv>
#include <chrono>
#include <cmath>

#include "events/errors.hpp"
#include "events/readers.hpp"
#include "model/units.hpp"

namespace sparkwatch::events {
namespace {

// "2027-01-02T16:38:45.000Z", or else 0.
Timestamp iso_time(Value& value) {
  static const RE2 kTime(R"((2[0-4]\d\d)-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)\.(\d{3})Z)");
  const std::string_view written = text(value);
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  std::array<int64_t, 4> clock{};
  auto& [hours, minutes, seconds, ms] = clock;
  if (!RE2::FullMatch({written.data(), written.size()}, kTime, &year, &month, &day, &hours, &minutes, &seconds, &ms))
    return 0;
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month), std::chrono::day(day)};
  if (!date.ok()) return 0;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDayMs + hours * kHourMs + minutes * kMinuteMs +
         seconds * kSecondMs + ms;
}

// A source's metrics are strings, and so is a rate that is "NaN" or "Infinity". Those read as 0.
double loose_number(Value& value) {
  double number = 0;
  if (value.type() == simdjson::ondemand::json_type::number) {
    number = value.get_double();
  } else if (value.type() == simdjson::ondemand::json_type::string) {
    const std::string_view digits = text(value);
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
  }
  return std::isfinite(number) ? std::clamp(number, 0.0, 0x1p60) : 0;
}

// Kafka's, Delta's and Auto Loader's, and Kinesis's.
std::optional<Backlog::Unit> backlog_unit(Key metric) {
  if (metric == "maxOffsetsBehindLatest") return Backlog::Unit::offsets;
  if (metric == "numBytesOutstanding") return Backlog::Unit::bytes;
  return metric == "maxMsBehindLatest" ? std::optional(Backlog::Unit::ms) : std::nullopt;
}

void add_source(Object source, BatchProgress& batch) {
  each_field(source, [&](Key key, Value& value) {
    if (key == "numInputRows") batch.input_rows += amount(value);
    if (key == "inputRowsPerSecond") batch.input_rate += loose_number(value);
    if (key == "processedRowsPerSecond") batch.processing_rate += loose_number(value);
    if (key != "metrics") return;
    each_field(value, [&](Key metric, Value& figure) {
      const std::optional<Backlog::Unit> unit = backlog_unit(metric);
      if (unit && !batch.backlog) batch.backlog = {*unit};
      if (unit && batch.backlog->unit == *unit)
        batch.backlog->amount = std::max(batch.backlog->amount, loose_number(figure));
    });
  });
}

void add_state_operator(Object state, BatchProgress& batch) {
  each_field(state, [&](Key key, Value& value) {
    if (key == "numRowsTotal") batch.state_rows += amount(value);
    if (key == "memoryUsedBytes") batch.state_bytes += amount(value);
  });
}

// Returns whether a batch ran. Before Spark 3.5 an idle stream reports progress too.
bool read_durations(Value& durations, BatchProgress& batch) {
  bool ran = false;
  each_field(durations, [&](Key key, Value& value) {
    const auto add = [&](BatchPhase phase) { batch.phase_ms.at(static_cast<size_t>(phase)) += amount(value); };
    if (key == "triggerExecution") batch.duration_ms = amount(value);
    if (key == "latestOffset" || key == "getOffset" || key == "getBatch") add(BatchPhase::source);
    if (key == "queryPlanning") add(BatchPhase::planning);
    if (key == "walCommit" || key == "commitOffsets") add(BatchPhase::checkpoint);
    if (key == "addBatch") add(BatchPhase::running);
    ran |= key == "addBatch";
  });
  return ran;
}

void read_stream_field(Key key, Value& value, StreamEvent& event) {
  if (key == "id") event.id = text(value);
  if (key == "name") event.name = text(value);
  if (key == "timestamp") event.time = iso_time(value);
  if (key == "exception" && !value.is_null()) event.error = error_from_text(text(value));
}

Event read_stream_event(const Line& line, StreamEvent::Type type) {
  StreamEvent event{.type = type};
  line.each_field([&](Key key, Value& value) { read_stream_field(key, value, event); });
  return event;
}

}  // namespace

Event read_stream_started(const Line& line) { return read_stream_event(line, StreamEvent::Type::started); }
Event read_stream_idle(const Line& line) { return read_stream_event(line, StreamEvent::Type::idle); }
Event read_stream_ended(const Line& line) { return read_stream_event(line, StreamEvent::Type::ended); }

Event read_stream_progress(const Line& line) {
  StreamEvent event{.type = StreamEvent::Type::idle};
  BatchProgress& batch = event.batch;
  line.each_field([&](Key outer, Value& progress) {
    if (outer != "progress") return;
    each_field(progress, [&](Key key, Value& value) {
      read_stream_field(key, value, event);
      if (key == "durationMs" && read_durations(value, batch)) event.type = StreamEvent::Type::progress;
      if (key == "sources" && !value.is_null()) {
        for (Object source : value.get_array()) add_source(source, batch);
      }
      if (key == "stateOperators" && !value.is_null()) {
        for (Object state : value.get_array()) add_state_operator(state, batch);
      }
      if (key != "eventTime") return;
      each_field(value, [&](Key which, Value& time) {
        if (which == "watermark") batch.watermark = iso_time(time);
      });
    });
  });
  if (event.time == 0) return Unused{};
  batch.started_at = event.time;
  event.time = batch.ended_at();
  return event;
}

}  // namespace sparkwatch::events
