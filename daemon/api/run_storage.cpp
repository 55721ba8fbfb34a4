#include "api/run_storage.hpp"

#include <algorithm>

#include "api/charts_json.hpp"
#include "api/links.hpp"
#include "api/query_json.hpp"
#include "pipeline/clock.hpp"
#include "store/run_table.hpp"
#include "text/run_text.hpp"

namespace sparkwatch {

void RunStorage::resume(Database& database, bool reopen) {
  tentative_.clear();
  for (const StoredFinding& stored : reopen ? load_worst_findings(database, context_.key, std::nullopt, INT32_MAX)
                                            : load_open_findings(database, context_.key)) {
    if (stored.query_key) keeper_.note_earlier_place(stored.finding.id, *stored.query_key);
    if (stored.state != FindingState::tentative && !(reopen && stored.finding.scope != Scope::job)) continue;
    tentative_[stored.finding.id] = stored.query_key ? Reviewed(stored.progress.version.unit) : std::nullopt;
  }
}

void RunStorage::on_review(const Review& review, bool is_replay) {
  const Query& query = review.query;
  keeper_.on_review(review, is_replay);
  if (is_replay) return;
  for (const std::string& id : review.withdrawn) {
    tentative_.erase(id);
    findings_[id].reset();
  }
  FindingState state = FindingState::tentative;
  if (review.final) {
    withdraw_tentative(query.key());
    // One without an end is judged again if its log grows.
    if (query.batch || query.status != Status::running) state = query.batch ? FindingState::open : FindingState::closed;
  }
  for (const Finding& finding : review.findings) {
    // What earlier rounds of a loop had stands, whatever comes of this one.
    const bool stands = !review.final && review.recurred.contains(finding.id);
    put(finding, query.key(), query_key(finding, query), stands ? FindingState::open : state,
        observed_at(finding, query));
  }
}

// Even a final review can be replaced, since a log that was given up may grow again.
void RunStorage::on_run_review(const RunReview& review) {
  withdraw_tentative(std::nullopt);
  for (const Finding& finding : review.findings) {
    put(finding, std::nullopt, std::nullopt, FindingState::tentative,
        finding.observed_at != 0 ? finding.observed_at : review.run.latest_event_at);
  }
}

std::vector<std::string> RunStorage::withdrawn() const {
  std::vector<std::string> ids;
  for (const auto& [id, stored] : findings_) {
    if (!stored) ids.push_back(id);
  }
  return ids;
}

ProgressById RunStorage::load_progress(Database& database) const {
  ProgressById progress;
  for (const auto& [id, stored] : findings_) {
    if (!stored) continue;
    if (const auto earlier = sparkwatch::load_progress(database, context_.key, id)) progress[id] = *earlier;
  }
  return progress;
}

void RunStorage::save(Database& database, const Run& run, const ProgressById& progress, bool ended) {
  const uint64_t key = context_.key;
  save_run(database, {key, keeper_.query_count(), HistoryLinks(context_.history_server, run).run()}, run);
  if (run.skipped_lines > 0) save_gaps(database, key, gap_sentences(run));
  for (auto& [id, stored] : findings_) {
    if (stored) stored->run_key = key;
    if (stored && ended) stored->state = FindingState::closed;  // which spares writing it twice
    if (stored && progress.contains(id)) stored->progress = progress.at(id);
    stored ? save_finding(database, *stored) : delete_finding(database, key, id);
  }
  for (const QueryChange& change : keeper_.changes()) {
    const bool is_history = change.latest_event_at < context_.history_before;
    change_query(database, key, change, is_history ? std::max<int64_t>(wall_clock() - change.latest_event_at, 0) : 0);
  }
  for (const auto& [id, stored] : findings_) {
    if (!stored || !stored->query_key) continue;
    if (stored->progress.version.observed_at >= context_.history_before) renew_query(database, key, *stored->query_key);
    if (!has_page(database, key, *stored->query_key)) keeper_.note_page_gone(id);
  }
  save_charts(database, key, run, charts_json(run));
  if (ended) close_findings(database, key);
}

void RunStorage::clear() {
  findings_.clear();
  keeper_.clear_changes();
}

void RunStorage::put(const Finding& finding, Reviewed reviewed, Reviewed shown_on, FindingState state,
                     Timestamp observed_at) {
  const FindingVersion version{.severity = finding.severity,
                               .root = finding.caused_by.empty(),
                               .unit = reviewed.value_or(0),
                               .observed_at = observed_at};
  findings_[finding.id] =
      StoredFinding{.query_key = shown_on, .finding = finding, .state = state, .progress = {version}};
  if (state == FindingState::tentative) tentative_[finding.id] = reviewed;
}

// The pipeline cannot withdraw what it said before a restart. Those that still stand are put back after this.
void RunStorage::withdraw_tentative(Reviewed reviewed) {
  std::erase_if(tentative_, [&](const auto& finding) {
    if (finding.second == reviewed) findings_[finding.first].reset();
    return finding.second == reviewed;
  });
}

}  // namespace sparkwatch
