#include "exporters/alerts/sighting.hpp"

#include <fmt/format.h>

#include <cctype>

#include "api/links.hpp"
#include "model/hash.hpp"
#include "reconstructor/query_shape.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMaxLineBytes = 1024;
constexpr int64_t kLateAfterMs = 2 * kMinuteMs;
constexpr size_t kMaxSubjects = 5000;  // a shared server can run distinct queries for months

std::string alert_name(std::string_view kind) {
  std::string name = "Spark";
  bool word_starts = true;
  for (const char letter : kind) {
    if (letter != '_') name += word_starts ? static_cast<char>(std::toupper(letter)) : letter;
    word_starts = letter == '_';
  }
  return name;
}

Labels query_labels(const Review& review, const JobLabels& job, const std::string& shape) {
  Labels labels = job.all;
  labels["user"] = label_value(owner(review.run, review.query));
  labels["query"] = shape;
  return labels;
}

std::string description(const Review& review, const Finding& finding) {
  std::string text = "Application " + label_value(review.run.name);
  if (!review.run.id.empty()) text += fmt::format(" ({})", label_value(review.run.id));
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

}  // namespace

Sighting sight(const Review& review, const Finding& finding, uint64_t run_key, const JobLabels& job, const Links& links,
               int64_t query_key) {
  Sighting sighting{.finding = finding_key(run_key, finding.id),
                    .run_key = run_key,
                    .version = {.severity = finding.severity,
                                .root = finding.caused_by.empty(),
                                .unit = unit_of(review.query),
                                .observed_at = observed_at(finding, review.query)},
                    .kind = finding.kind,
                    .job = job,
                    .annotations = {{"summary", plain_text(finding.summary, kMaxLineBytes)},
                                    {"description", description(review, finding)}}};
  if (finding.subjects.host.empty()) {
    sighting.labels = query_labels(review, job, finding.shape);
    sighting.subject = hash_of(sighting.labels);
  } else {
    sighting.labels = job.directory;
    sighting.labels["host"] = label_value(finding.subjects.host);
  }
  sighting.labels["alertname"] = alert_name(finding.kind);
  sighting.labels["cause"] = finding.cause;
  std::erase_if(sighting.labels, [](const auto& label) { return label.second.empty(); });
  if (!review.run.id.empty()) sighting.annotations["app_id"] = label_value(review.run.id);
  if (!links.own.empty())
    sighting.annotations["sparkwatch_url"] = finding_url(links.own, run_key, query_key, finding.id);
  add_history_links(sighting.annotations, {links.history_server, review.run}, finding);
  return sighting;
}

void note_lateness(Sighting& sighting, const Run& run, Timestamp now) {
  const Timestamp happened_at = sighting.version.observed_at;
  if (happened_at == 0 || now - std::max(happened_at, run.latest_event_at) < kLateAfterMs) return;
  std::string& text = sighting.annotations["description"];
  text.insert(std::min(text.find('\n'), text.size()),
              fmt::format("\nLate: This happened at {}, {} before it was reported.", format_time(happened_at),
                          format_duration(now - happened_at)));
}

uint64_t finding_key(uint64_t run_key, const std::string& id) { return stable_hash(id, run_key); }

void note_completed(std::set<uint64_t>& subjects, const Review& review, const JobLabels& job) {
  // A stream's alert lapses instead, once its batches stop showing the problem.
  if (!review.final || review.query.status != Status::completed || review.query.batch) return;
  if (subjects.size() >= kMaxSubjects) return;
  const std::string shape = review.findings.empty() ? query_shape(review.query) : review.findings.front().shape;
  subjects.insert(hash_of(query_labels(review, job, shape)));
}

}  // namespace sparkwatch
