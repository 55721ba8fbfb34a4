#include "exporters/alerts/sighting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "api/links.hpp"
#include "model/hash.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMaxLineBytes = 1024;
constexpr int64_t kLateAfterMs = 2 * kMinuteMs;

std::string alert_name(std::string_view kind) {
  std::string name = "Spark";
  bool word_starts = true;
  for (const char letter : kind) {
    if (letter != '_') name += word_starts ? static_cast<char>(std::toupper(letter)) : letter;
    word_starts = letter == '_';
  }
  return name;
}

Labels query_labels(const Run& run, const Query& query, const std::string& shape) {
  Labels labels = job_of(run, query).all;
  labels["user"] = label_value(owner(run, query));
  labels["query"] = shape;
  return labels;
}

std::string description(const Run& run, const Finding& finding) {
  std::string text = "Application " + label_value(run.name);
  if (!run.id.empty()) text += fmt::format(" ({})", label_value(run.id));
  if (finding.execution_id) text += fmt::format(", execution {}", *finding.execution_id);
  if (!finding.stage_ids.empty()) text += fmt::format(", stage {}", finding.stage_ids.front());
  text += finding.provisional ? ", still running." : ".";
  const auto add = [&](std::string_view heading, const std::string& line) {
    text += fmt::format("\n{}: {}", heading, plain_text(line, kMaxLineBytes));
  };
  if (const auto lost_ms = static_cast<int64_t>(finding.lost_seconds.value_or(0) * kSecondMs); lost_ms > 0) {
    add("Time lost", "about " + format_duration(lost_ms));
  }
  for (const std::string& note : finding.notes) add("Note", note);
  for (const Advice& advice : finding.advice) add("Fix", advice.text);
  return text;
}

void add_history_links(Labels& annotations, const HistoryLinks& history, const Finding& finding) {
  const auto add = [&](const char* name, const std::optional<std::string>& url) {
    if (url) annotations[name] = *url;
  };
  add("history_query_url", history.query(finding.execution_id));
  if (!finding.stage_ids.empty())
    add("history_stage_url", history.stage(finding.stage_ids.front(), finding.stage_attempt));
}

Sighting sight_in(const SightingContext& context, const Run& run, const Query& query, const Finding& finding,
                  Timestamp observed_at) {
  Sighting sighting{
      .finding = finding_key(context.run_key, finding.id),
      .run_key = context.run_key,
      .version = {.severity = finding.severity, .root = finding.caused_by.empty(), .observed_at = observed_at},
      .verdict = context.rule.judge(finding),
      .is_history = observed_at < context.history_before,
      .provisional = finding.provisional,
      .lost_seconds = finding.lost_seconds.value_or(0),
      .kind = finding.kind,
      .job = job_of(run, query),
      .annotations = {{"summary", plain_text(finding.summary, kMaxLineBytes)},
                      {"description", description(run, finding)}}};
  if (!finding.stage_ids.empty())
    sighting.stage = stable_hash(std::to_string(finding.stage_ids.front()), context.run_key);
  if (finding.subjects.host.empty()) {
    // A slow executor is one problem, whichever of the run's queries it slows.
    sighting.labels = query_labels(run, query, finding.subjects.executor.empty() ? finding.shape : "");
    sighting.subject = hash_of(sighting.labels);
  } else {
    sighting.labels = sighting.job.directory;
    sighting.labels["host"] = label_value(finding.subjects.host);
  }
  sighting.labels["alertname"] = alert_name(finding.kind);
  sighting.labels["cause"] = finding.cause;
  std::erase_if(sighting.labels, [](const auto& label) { return label.second.empty(); });
  if (!run.id.empty()) sighting.annotations["app_id"] = label_value(run.id);
  add_history_links(sighting.annotations, {context.links.history_server, run}, finding);
  return sighting;
}

}  // namespace

Sighting sight(const SightingContext& context, const Review& review, const Finding& finding, int64_t query_key) {
  Sighting sighting = sight_in(context, review.run, review.query, finding, observed_at(finding, review.query));
  sighting.version.unit = review.query.key();
  if (!context.links.own.empty()) {
    sighting.annotations["sparkwatch_url"] = finding_url(context.links.own, context.run_key, query_key, finding.id);
  }
  return sighting;
}

Sighting sight(const SightingContext& context, const RunReview& review, const Finding& finding) {
  const Run& run = review.run;
  // Waste goes on for as long as the run does, but a failure or a lag has its own time.
  const bool is_event = detector_for(finding.kind)->always_notifies;
  Sighting sighting =
      sight_in(context, run, {}, finding, std::max(finding.observed_at, is_event ? 0 : run.latest_event_at));
  sighting.about_run = true;
  sighting.is_over = finding.is_over;
  if (!finding.subjects.stream.empty()) sighting.labels["stream"] = label_value(finding.subjects.stream);
  // Any of the job's later runs can clear it, whichever queries it names.
  if (sighting.subject != 0) sighting.subject = subject_of(run, {}, {});
  if (!context.links.own.empty()) {
    sighting.annotations["sparkwatch_url"] =
        fmt::format("{}/#/application?application={}", context.links.own, key_text(context.run_key));
  }
  return sighting;
}

void add_to_description(Sighting& sighting, const std::string& line) {
  std::string& text = sighting.annotations["description"];
  text.insert(std::min(text.find('\n'), text.size()), "\n" + line);
}

void note_lateness(Sighting& sighting, const Run& run, Timestamp now) {
  const Timestamp happened_at = sighting.version.observed_at;
  if (happened_at == 0 || now - std::max(happened_at, run.latest_event_at) < kLateAfterMs) return;
  add_to_description(sighting, fmt::format("Late: This happened at {}, {} before it was reported.",
                                           format_time(happened_at), format_duration(now - happened_at)));
}

uint64_t finding_key(uint64_t run_key, const std::string& id) { return stable_hash(id, run_key); }

uint64_t subject_of(const Run& run, const Query& query, const std::string& shape) {
  return hash_of(query_labels(run, query, shape));
}

}  // namespace sparkwatch
