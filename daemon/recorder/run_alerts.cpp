#include "recorder/run_alerts.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "pipeline/clock.hpp"
#include "text/alert_note.hpp"
#include "text/finding_text.hpp"

namespace sparkwatch {
namespace {

bool is_printed(Severity severity, bool root) { return root && severity >= Severity::warning; }

bool is_news(const Observation& observation) {
  const auto& previous = observation.previous;
  const FindingVersion& version = observation.sighting.version;
  return is_printed(version.severity, version.root) &&
         (!previous || !is_printed(previous->severity, previous->root) || version.severity > previous->severity);
}

}  // namespace

void RunAlerts::on_review(const Review& review, const RunSightings::QueryKey& query_key, bool is_replay) {
  sightings_.on_review(context(), review, query_key, is_replay);
  if (!is_replay) note_texts(review);
}

void RunAlerts::on_run_review(const RunReview& review, bool is_replay) {
  sightings_.on_run_review(context(), review, is_replay);
  if (!is_replay) note_texts({review.run, Query{}, review.position, review.final, review.findings});
}

RunUpdate RunAlerts::take_update(const Run& run, bool finished, const std::vector<std::string>& withdrawn,
                                 ProgressById& progress) {
  for (const std::string& id : withdrawn) sightings_.withdraw(id);
  RunUpdate update = sightings_.take_update(context(), run, finished, progress);
  for (Observation& observation : update.observations) {
    note_lateness(observation.sighting, run, wall_clock());
    if (is_news(observation)) news_ += texts_[observation.sighting.finding];
  }
  return update;
}

void print_news(std::string_view text) {
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void RunAlerts::print() const { print_news(news_); }

void RunAlerts::clear() {
  sightings_.discard_update();
  texts_.clear();
  news_.clear();
}

SightingContext RunAlerts::context() const {
  return {recorded_.settings->config.alerts.rule, recorded_.links, recorded_.key, recorded_.history_before};
}

void RunAlerts::note_texts(const Review& review) {
  static const Terminal kOutput = Terminal::of(STDOUT_FILENO);
  for (const Finding& finding : review.findings) {
    if (!is_printed(finding.severity, finding.caused_by.empty())) continue;
    Finding shown = finding;
    if (std::string note = alert_note(context().rule, finding); !note.empty()) shown.notes.push_back(std::move(note));
    texts_[finding_key(recorded_.key, finding.id)] = finding_text(shown, review, kOutput) + "\n";
  }
}

}  // namespace sparkwatch
