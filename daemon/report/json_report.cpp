#include <utility>

#include "report/finding_json.hpp"
#include "report/formats.hpp"
#include "report/json_writer.hpp"

namespace sparkwatch {
namespace {

constexpr std::string_view kOpening = R"({"schema":1,"applications":[)";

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

void write_execution(JsonWriter& json, const Execution& execution) {
  json.begin_object()
      .member("id", execution.id)
      .member("description", execution.description)
      .member("status", name_of(execution.status));
  json.key("nodes").begin_array();
  for (const Node& node : execution.plan.nodes) {
    if (!node.id) continue;
    json.begin_object().member("id", node.id).member("name", node.name).member("stage_ids", node.stage_ids);
    json.key("metrics").begin_array();
    for (const Metric& metric : node.metrics) {
      if (metric.figures) write_metric(json, metric);
    }
    json.end_array().end_object();
  }
  json.end_array().key("edges").begin_array();
  for (const Edge& edge : execution.plan.edges) {
    json.begin_object().member("from", edge.from).member("to", edge.to).end_object();
  }
  json.end_array().end_object();
}

void write_stage(JsonWriter& json, const StageSummary& stage) {
  json.begin_object()
      .member("id", stage.id)
      .member("attempt", stage.attempt)
      .member("succeeded_tasks", stage.succeeded_tasks)
      .member("failed_tasks", stage.failed_tasks)
      .member("input_bytes", stage.volume.input_bytes)
      .member("shuffle_read_bytes", stage.volume.shuffle_read_bytes)
      .member("shuffle_write_bytes", stage.volume.shuffle_write_bytes)
      .member("memory_spill_bytes", stage.volume.memory_spill_bytes)
      .member("disk_spill_bytes", stage.volume.disk_spill_bytes)
      .key("task_run_time_ms");
  if (const auto& run_time = stage.task_run_time) {
    json.begin_object().member("median", run_time->median_ms).member("max", run_time->max_ms).end_object();
  } else {
    json.null();
  }
  json.end_object();
}

// Executions go out as they end. Stages and findings wait for the end of that array, and so does the status.
class JsonSection : public Section {
 public:
  using Section::Section;

  void on_review(const Review& review) override {
    ledger_.record(review, [](const Finding& finding) { return finding_json(finding); });
    if (!review.final || !review.execution.id) return;
    begin(review.application);
    write_execution(json_, review.execution);
    emit(json_.take());
  }

  void on_stage(const Application& /*application*/, const StageSummary& stage, Position /*position*/) override {
    write_stage(stage_json_, stage);
    stages_.append(stage_json_.take());
  }

 private:
  [[nodiscard]] std::string_view separator(bool first) const override { return first ? kOpening : ","; }

  void begin(const Application& application) {
    if (std::exchange(begun_, true)) return;
    json_.begin_object()
        .member("id", application.id)
        .member("attempt", application.attempt)
        .member("name", application.name)
        .member("user", application.user)
        .member("spark_version", application.spark_version);
    json_.key("executions").begin_array();
  }

  void conclude(const Application& application) override {
    warn_of_gaps(application);
    begin(application);
    emit(json_.end_array().key("stages").begin_array().take());
    stages_.drain(report().outlet.write);
    json_.end_array().key("findings").begin_array();
    for (const auto* entry : ledger_.by_cost()) emit(json_.raw(ledger_.text(*entry)).take());
    json_.end_array()
        .member("status", name_of(application.status))
        .member("skipped_lines", application.skipped_lines)
        .member("gaps", application.gaps);
    emit(json_.end_object().take());
    report().findings += ledger_.tally();
  }

  bool begun_ = false;
  JsonWriter json_;
  JsonWriter stage_json_;
  Spool stages_;
  FindingLedger ledger_;
};

class JsonReport : public Report {
 public:
  using Report::Report;

  std::unique_ptr<BatchReceiver> open(const std::string& log_path) override {
    return std::make_unique<JsonSection>(*this, log_path);
  }

  void close() override {
    if (applications == 0) outlet.write(kOpening);
    outlet.write("]}\n");
  }
};

}  // namespace

std::unique_ptr<Report> json_report(Outlet outlet) { return std::make_unique<JsonReport>(std::move(outlet)); }

}  // namespace sparkwatch
