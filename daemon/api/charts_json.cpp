#include "api/charts_json.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "api/json_writer.hpp"
#include "api/model_json.hpp"
#include "model/statistics.hpp"

namespace sparkwatch {
namespace {

// In hundredths, since whole numbers are short and quick to write.
void write_core_series(JsonWriter& json, const CoreSeries& series, Timestamp started_at) {
  constexpr double kWhole = 100;
  json.begin_object()
      .member("start_ms", series.from - started_at)
      .member("end_ms", series.to - started_at)
      .member("step_ms", series.step_ms);
  json.key("centicores").begin_object();
  for (size_t part = 0; part < CoreTimes().size(); ++part) {
    if (std::ranges::all_of(series.steps, [&](const CoreTimes& step) { return step.at(part) == 0; })) continue;
    json.key(part < kIdleNames.size() ? kIdleNames.at(part) : "busy").begin_array();
    for (int64_t left_ms = series.to - series.from; const CoreTimes& step : series.steps) {
      json.value(std::llround(kWhole * ratio(step.at(part), std::min(series.step_ms, left_ms))));
      left_ms -= series.step_ms;
    }
    json.end_array();
  }
  json.end_object().end_object();
}

void write_critical_path(JsonWriter& json, const CriticalPath& path, Timestamp started_at) {
  json.begin_object().member("stage_count", path.stages).member("stage_ms", path.stage_ms).key("stages").begin_array();
  for (const CriticalPath::Link& link : path.longest) {
    json.begin_object()
        .member("query_key", link.query_key)
        .member("id", link.stage_id)
        .member("attempt", link.attempt)
        .member("start_ms", link.from - started_at)
        .member("duration_ms", link.ms)
        .end_object();
  }
  json.end_array().end_object();
}

void write_batch(JsonWriter& json, const BatchProgress& batch, Timestamp started_at) {
  json.begin_object()
      .member("start_ms", batch.started_at - started_at)
      .member("duration_ms", batch.duration_ms)
      .member("input_rate", std::round(batch.input_rate))
      .member("processing_rate", std::round(batch.processing_rate))
      .member("backlog", batch.backlog ? std::optional(batch.backlog->amount) : std::nullopt)
      .member("watermark_lag_ms",
              batch.watermark > 0 ? std::optional(batch.ended_at() - batch.watermark) : std::nullopt)
      .member("state_rows", batch.state_rows)
      .member("state_bytes", batch.state_bytes)
      .end_object();
}

void write_batch_series(JsonWriter& json, const Stream& stream, const BatchSeries& series, Timestamp started_at) {
  constexpr std::array kUnits{"offsets", "bytes", "ms"};
  std::optional<std::string_view> unit;
  json.begin_object()
      .member("id", clipped(stream.id))
      .member("name", clipped(stream.name))
      .member("batch_count", series.batches)
      .member("stride", series.stride);
  json.key("batches").begin_array();
  for (const BatchProgress& batch : series.samples) {
    write_batch(json, batch, started_at);
    if (batch.backlog) unit = kUnits.at(static_cast<size_t>(batch.backlog->unit));
  }
  json.end_array().member("backlog_unit", unit).end_object();
}

}  // namespace

std::string charts_json(const Run& run) {
  JsonWriter json;
  write_core_series(json.begin_object().key("cores"), run.charts.cores, run.started_at);
  write_critical_path(json.key("critical_path"), run.charts.critical_path, run.started_at);
  json.member("stream_count", std::ssize(run.streams)).key("streams").begin_array();
  for (const auto& [id, series] : run.charts.streams) {
    write_batch_series(json, run.streams.at(id), series, run.started_at);
  }
  return json.end_array().end_object().take();
}

}  // namespace sparkwatch
