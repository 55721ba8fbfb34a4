#include "recorder/run_storage.hpp"

#include <utility>

#include "api/finding_json.hpp"
#include "pipeline/clock.hpp"
#include "store/query_table.hpp"
#include "store/search.hpp"

namespace sparkwatch {

RunStorage::RunStorage(DaemonState& state, const RecordedRun& recorded)
    : state_(state),
      recorded_(recorded),
      keeper_([this](KeptChange change) { queries_.push_back(packed(std::move(change))); },
              [this](const std::string& id) { return stored_query_key(id); }) {}

void RunStorage::resume(Database& database) { tentative_ = load_tentative(database, recorded_.key); }

void RunStorage::on_review(const Review& review, bool is_replay) {
  keeper_.on_review(recorded_.context(review.run), review, is_replay);
  if (is_replay) return;
  for (const std::string& id : review.withdrawn) {
    tentative_.erase(id);
    findings_[id].reset();
  }
  if (review.final) withdraw_tentative(unit_of(review.query));
  for (const Finding& finding : review.findings) put(review, finding);
}

void RunStorage::on_run_review(const RunReview& /*review*/) {}

int64_t RunStorage::query_key(const Finding& finding, const Query& query) const {
  return keeper_.query_of(finding, query);
}

void RunStorage::flush(const Run& run) { keeper_.flush(recorded_.context(run)); }

std::vector<std::string> RunStorage::withdrawn() const {
  std::vector<std::string> ids;
  for (const auto& [id, record] : findings_) {
    if (!record) ids.push_back(id);
  }
  return ids;
}

ProgressById RunStorage::load_progress(Database& database) const {
  ProgressById progress;
  for (const auto& [id, record] : findings_) {
    if (!record) continue;
    if (const auto stored = sparkwatch::load_progress(database, recorded_.key, id)) progress[id] = *stored;
  }
  return progress;
}

void RunStorage::save(Database& database, const Run& run, const ProgressById& progress, bool ended) {
  const Timestamp now = wall_clock();
  save_application(database, recorded_.context(run), keeper_.query_count(), now);
  for (auto& [id, record] : findings_) {
    if (record) {
      record->progress = progress.at(id);
      save_finding(database, recorded_.key, *record, now);
    } else {
      delete_finding(database, recorded_.key, id);
    }
  }
  save_queries(database, {recorded_.key, recorded_.app_name, recorded_.history_before, now}, queries_);
  if (ended) close_findings(database, recorded_.key);
}

void RunStorage::clear() {
  findings_.clear();
  queries_.clear();
}

void RunStorage::put(const Review& review, const Finding& finding) {
  const Query& query = review.query;
  const int64_t shown_on = query_key(finding, query);
  findings_[finding.id] = FindingRecord{
      .id = finding.id,
      .kind = finding.kind,
      .entry = {.application_id = review.run.id,
                .app_name = recorded_.app_name,
                .query_key = shown_on,
                .lost_ms = lost_ms_of(finding.lost_seconds),
                .searchable = searchable_text(finding, review.run),
                .json = finding_json(finding, recorded_.context(review.run), shown_on, observed_at(finding, query))},
      .tentative = !review.final,
      .open = !review.final || query.batch.has_value() || query.status == Status::running};
  if (!review.final) tentative_[finding.id] = unit_of(query);
}

// The pipeline cannot withdraw what it said before a restart. Those that still stand are put back after this.
void RunStorage::withdraw_tentative(int64_t unit) {
  std::erase_if(tentative_, [&](const auto& finding) {
    if (finding.second == unit) findings_[finding.first].reset();
    return finding.second == unit;
  });
}

std::optional<int64_t> RunStorage::stored_query_key(const std::string& id) {
  std::optional<int64_t> key;
  state_.transact([&](Database& database) { key = load_query_key(database, recorded_.key, id); });
  return key;
}

}  // namespace sparkwatch
