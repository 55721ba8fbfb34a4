#include <utility>

#include "report/finding_json.hpp"
#include "report/formats.hpp"
#include "report/model_json.hpp"

namespace sparkwatch {
namespace {

constexpr std::string_view kOpening = R"({"schema":1,"applications":[)";

void write_execution(JsonWriter& json, const Execution& execution) {
  json.begin_object()
      .member("id", execution.id)
      .member("description", execution.description)
      .member("status", name_of(execution.status));
  json.key("nodes").begin_array();
  for (const Node& node : execution.plan.nodes) {
    if (node.id) add_node(json.begin_object(), node).end_object();
  }
  add_edges(json.end_array(), execution.plan).end_object();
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
    add_stage(stage_json_.begin_object(), stage).end_object();
    stages_.append(stage_json_.take());
  }

 private:
  [[nodiscard]] std::string_view separator(bool first) const override { return first ? kOpening : ","; }

  void begin(const Application& application) {
    if (std::exchange(begun_, true)) return;
    add_application(json_.begin_object(), application).key("executions").begin_array();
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
