#include "api/model_json.hpp"

namespace sparkwatch {
namespace {

void write_metric(JsonWriter& json, const Metric& metric) {
  const Figures& figures = *metric.figures;
  json.begin_object().member("name", metric.name).member("unit", name_of(metric.unit));
  if (metric.unit == Unit::ratio) {
    const auto from_tenths = [](int64_t tenths) { return static_cast<double>(tenths) / 10; };
    json.member("min", from_tenths(figures.min))
        .member("median", from_tenths(figures.median))
        .member("max", from_tenths(figures.max));
  } else {
    json.member("total", figures.total);
    if (metric.unit != Unit::count) {
      json.member("min", figures.min).member("median", figures.median).member("max", figures.max);
    }
  }
  json.end_object();
}

}  // namespace

JsonWriter& add_node(JsonWriter& json, const Node& node) {
  json.member("id", node.id).member("name", node.name).member("stage_ids", node.stage_ids);
  json.key("metrics").begin_array();
  for (const Metric& metric : node.metrics) {
    if (metric.figures) write_metric(json, metric);
  }
  return json.end_array();
}

JsonWriter& add_edges(JsonWriter& json, const Plan& plan) {
  json.key("edges").begin_array();
  for (const Edge& edge : plan.edges) json.begin_object().member("from", edge.from).member("to", edge.to).end_object();
  return json.end_array();
}

JsonWriter& add_stage(JsonWriter& json, const StageSummary& stage) {
  json.member("id", stage.id)
      .member("attempt", stage.attempt)
      .member("succeeded_tasks", stage.succeeded_tasks)
      .member("failed_tasks", stage.failed_tasks)
      .member("input_bytes", stage.volume.input_bytes)
      .member("shuffle_read_bytes", stage.volume.shuffle_read_bytes)
      .member("shuffle_write_bytes", stage.volume.shuffle_write_bytes)
      .member("memory_spill_bytes", stage.volume.memory_spill_bytes)
      .member("disk_spill_bytes", stage.volume.disk_spill_bytes)
      .key("task_run_time_ms");
  const auto& run_time = stage.task_run_time;
  if (!run_time) return json.null();
  return json.begin_object().member("median", run_time->median_ms).member("max", run_time->max_ms).end_object();
}

JsonWriter& add_run_members(JsonWriter& json, const Run& run) {
  return json.member("id", run.id)
      .member("attempt", run.attempt)
      .member("name", run.name)
      .member("user", run.user)
      .member("spark_version", run.spark_version);
}

}  // namespace sparkwatch
