#include <utility>

#include "api/account_json.hpp"
#include "api/finding_json.hpp"
#include "api/model_json.hpp"
#include "model/statistics.hpp"
#include "model/units.hpp"
#include "report/formats.hpp"
#include "report/json_document.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

void write_query(JsonWriter& json, const Query& query) {
  json.begin_object()
      .member("id", query.id)
      .member("description", query.description)
      .member("status", name_of(query.status));
  json.key("nodes").begin_array();
  for (const Node& node : query.plan.nodes) {
    if (node.id) add_node(json.begin_object(), node).end_object();
  }
  add_edges(json.end_array(), query.plan).end_object();
}

// Executions go out as they end. Stages and findings wait for the end of that array, and so does the status.
class JsonSection : public Section {
 public:
  using Section::Section;

  void on_review(const Review& review) override {
    ledger_.record(review, [](const Finding& finding) { return finding_json(finding); });
    if (!review.final || !review.query.id) return;
    begin(review.run);
    write_query(json_, review.query);
    emit(json_.take());
  }

  void on_run_review(const RunReview& review) override {
    ledger_.record(review.findings, [](const Finding& finding) { return finding_json(finding); });
  }

  void on_stage(const Run& /*run*/, const StageSummary& stage, Position /*position*/) override {
    add_stage(stage_json_.begin_object(), stage).end_object();
    stages_.append(stage_json_.take());
  }

 private:
  [[nodiscard]] std::string_view separator(bool first) const override { return first ? kJsonOpening : ","; }

  void begin(const Run& run) {
    if (std::exchange(begun_, true)) return;
    add_run_members(json_.begin_object(), run).key("executions").begin_array();
  }

  void conclude(const Run& run) override {
    warn_of_gaps(run);
    begin(run);
    emit(json_.end_array().key("stages").begin_array().take());
    stages_.drain(report().outlet.write);
    json_.end_array().key("findings").begin_array();
    for (const auto* entry : ledger_.by_cost()) emit(json_.raw(ledger_.text(*entry)).take());
    json_.end_array()
        .member("status", name_of(run.status))
        .member("skipped_lines", run.skipped_lines)
        .member("gaps", run.gaps)
        .member("app_name", run.job.app_name())
        .member("started_at", format_time(run.started_at))
        .member("duration_seconds", ratio(run.duration_ms(), kSecondMs));
    json_.key("labels").begin_object();
    for (const auto& [name, value] : run.job.all) {
      if (name != "app_name") json_.key(name).value(value);
    }
    add_account(json_.end_object(), run.account);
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

  void close() override { close_json_document(*this); }
};

}  // namespace

std::unique_ptr<Report> json_report(Outlet outlet) { return std::make_unique<JsonReport>(std::move(outlet)); }

}  // namespace sparkwatch
