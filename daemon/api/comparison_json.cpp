#include "api/comparison_json.hpp"

#include "api/finding_json.hpp"
#include "api/json_writer.hpp"

namespace sparkwatch::compare {
namespace {

void write_side(JsonWriter& json, const Profile& side) {
  json.begin_object().key("applications").begin_array();
  for (const auto& [path, run, stopped_early] : side.runs) {
    json.begin_object()
        .member("path", path)
        .member("id", run.id)
        .member("attempt", run.attempt)
        .member("name", run.name)
        .member("spark_version", run.spark_version)
        .member("status", name_of(run.status))
        .member("skipped_lines", run.skipped_lines)
        .member("gaps", run.gaps)
        .end_object();
  }
  json.end_array().member("stopped_early", side.stopped_early).member("cores", side.cores);
  json.key("totals").begin_object();
  for (const MeasureInfo& info : kMeasures) {
    if (info.adds_up) json.key(info.key).value(side.total(info.measure));
  }
  json.end_object().key("mean").begin_object();
  for (const MeasureInfo& info : kMeasures) {
    if (info.adds_up) json.key(info.key).value(side.mean_total(info.measure));
  }
  json.end_object().member("unread", side.unread).end_object();
}

void write_settings(JsonWriter& json, const std::vector<SettingChange>& changes) {
  json.key("setting_changes").begin_array();
  for (const auto& [key, before, after] : changes) {
    json.begin_object().member("key", key).member("before", before).member("after", after).end_object();
  }
  json.end_array();
}

void write_runs(JsonWriter& json, const QueryProfile* query) {
  if (query == nullptr) {
    json.null();
    return;
  }
  json.begin_object()
      .member("query", query->shape)
      .member("description", query->description)
      .member("execution_id", query->execution_id)
      .member("job_id", query->job_id)
      .member("runs", query->runs())
      .member("completed_runs", query->completed.runs())
      .member("failed_runs", query->failed_runs);
  json.key("mean").begin_object();
  for (const MeasureInfo& info : kMeasures) json.key(info.key).value(query->workload().mean(info.measure));
  json.end_object().end_object();
}

void write_findings(JsonWriter& json, const std::vector<FindingChange>& changes) {
  json.key("findings").begin_array();
  const auto text_of = [](const Finding* finding) { return finding == nullptr ? "null" : finding_json(*finding); };
  for (const auto& [verdict, before, after] : changes) {
    json.begin_object().member("change", name_of(verdict));
    json.key("before").raw(text_of(before)).key("after").raw(text_of(after)).end_object();
  }
  json.end_array();
}

const char* pairing_of(const QueryChange& query) {
  if (!query.is_paired()) return query.before == nullptr ? "only_after" : "only_before";
  return query.before->shape == query.after->shape ? "same" : "similar";
}

void write_query(JsonWriter& json, const QueryChange& query) {
  json.begin_object().member("pairing", pairing_of(query));
  write_runs(json.key("before"), query.before);
  write_runs(json.key("after"), query.after);
  json.key("moved").begin_array();
  for (const MeasureInfo& info : kMeasures) {
    if (query.is_paired() && query.trend(info) != Trend::level) json.value(info.key);
  }
  json.end_array().key("plan_changes").begin_array();
  for (const PlanChange& change : query.plan_changes) {
    json.begin_object()
        .member("kind", name_of(change.topic))
        .member("subject", change.subject)
        .member("before", change.before)
        .member("after", change.after)
        .member("count", change.count)
        .end_object();
  }
  write_settings(json.end_array(), query.setting_changes);
  write_findings(json, query.findings);
  json.end_object();
}

}  // namespace
}  // namespace sparkwatch::compare

std::string sparkwatch::comparison_json(const compare::Comparison& comparison) {
  JsonWriter json;
  json.begin_object().member("schema", 1);
  compare::write_side(json.key("before"), comparison.before);
  compare::write_side(json.key("after"), comparison.after);
  compare::write_settings(json, comparison.setting_changes);
  compare::write_findings(json, comparison.findings);
  json.key("queries").begin_array();
  for (const compare::QueryChange& query : comparison.queries) compare::write_query(json, query);
  return json.end_array().end_object().take() + "\n";
}
