#include "api/stored_comparison.hpp"

#include <map>
#include <utility>
#include <vector>

#include "api/answers.hpp"
#include "api/comparison_json.hpp"
#include "api/links.hpp"
#include "detectors/detector.hpp"
#include "store/database.hpp"
#include "store/job_texts.hpp"
#include "store/query_table.hpp"

namespace sparkwatch {
namespace {

struct ComparedRun {
  StoredRun stored;
  std::vector<ShapeRow> shapes;
  std::optional<RunTexts> texts;
  bool has_all_findings = false;
};

ComparedRun load_compared(Database& database, uint64_t key) {
  std::optional<StoredRun> stored = load_run(database, key);
  if (!stored) throw NotKept("The run " + key_text(key) + " is not in sparkwatch's state, or not any more.");
  ComparedRun side{std::move(*stored), load_shapes(database, key), load_run_texts(database, key)};
  Run& run = side.stored.run;
  run.summary.work = Workload::of_totals(1, side.stored.totals);
  run.summary.last_query_completed = side.texts || run.status == Status::completed;
  run.summary.peak_cores = static_cast<int32_t>(std::min<int64_t>(run.account.peak_cores, INT32_MAX));
  if (!side.texts)
    run.note_gap("Plans and settings are kept only of batch runs that completed, so they are not compared.");
  side.has_all_findings = side.stored.listed && !has_expired_findings(database, key, Severity::info);
  if (!side.has_all_findings) run.note_gap("Its findings have expired, so findings are not compared.");
  return side;
}

// Only the slowest queries' plans are kept, and a missing plan is not a changed one.
bool lacks_plan(const ComparedRun& side, const std::string& shape) {
  return std::ranges::any_of(side.shapes, [&](const ShapeRow& row) { return row.shape == shape && !row.plan; });
}

compare::QueryProfile query_profile(Database& database, uint64_t run_key, const ShapeRow& row) {
  compare::QueryProfile query;
  query.shape = row.shape;
  query.execution_id = row.execution_id;
  query.job_id = row.job_id;
  query.failed_runs = row.failed;
  if (row.completed > 0) query.completed = Workload::of_totals(row.completed, row.totals);
  query.cut_short = Workload::of_totals(row.failed, {});
  if (const auto kept = load_query(database, run_key, row.execution_id.value_or(-1 - row.job_id.value_or(0)))) {
    query.description = kept->row.description;
  }
  return query;
}

compare::Profile stored_profile(Database& database, const ComparedRun& side, const ComparedRun& other) {
  constexpr size_t kMostFindings = 1000;
  const uint64_t key = side.stored.entry.key;
  compare::Profile profile;
  std::multimap<std::string, Finding> findings;
  if (side.has_all_findings && other.has_all_findings) {
    for (const StoredFinding& each : load_worst_findings(database, key, std::nullopt, kMostFindings)) {
      if (each.query_key) findings.emplace(each.finding.shape, each.finding);
      const Detector* detector = detector_for(each.finding.kind);
      if (each.finding.scope == Scope::run && detector != nullptr)
        profile.add_run_finding(each.finding, detector->depends_on(each.finding, false));
    }
  }
  profile.add_run(key_text(key), side.stored.run);
  const bool with_texts = side.texts && other.texts;
  JobTexts texts(database, with_texts ? side.texts->job : 0);
  if (with_texts) profile.settings = texts.load_settings(side.texts->settings);
  for (const ShapeRow& row : side.shapes) {
    compare::QueryProfile query = query_profile(database, key, row);
    if (with_texts && row.plan && !lacks_plan(other, row.shape)) texts.load_plan(*row.plan, query);
    for (auto [each, end] = findings.equal_range(row.shape); each != end; ++each) {
      const Finding& finding = each->second;
      const Detector* detector = detector_for(finding.kind);
      if (detector != nullptr) add_finding(query.findings, finding, detector->depends_on(finding, row.failed > 0));
    }
    profile.add(std::move(query));
  }
  return profile;
}

compare::Comparison compare_stored(Database& database, uint64_t before_key, uint64_t after_key,
                                   compare::Profile& before, compare::Profile& after) {
  const ComparedRun earlier = load_compared(database, before_key);
  const ComparedRun later = load_compared(database, after_key);
  before = stored_profile(database, earlier, later);
  after = stored_profile(database, later, earlier);
  return compare::compare_profiles(before, after);
}

}  // namespace

StoredComparison::StoredComparison(Database& database, uint64_t before_key, uint64_t after_key)
    : result_(compare_stored(database, before_key, after_key, before_, after_)) {}

std::string comparison_answer(Database& database, uint64_t before_key, uint64_t after_key) {
  std::string json = comparison_json(StoredComparison(database, before_key, after_key).result());
  json.pop_back();  // the command's line break
  return json;
}

}  // namespace sparkwatch
