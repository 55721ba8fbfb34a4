#include "detectors/loop_ledger.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "model/hash.hpp"
#include "model/statistics.hpp"
#include "model/units.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMostLoopProblems = 200;
// What comes back after longer is news, and no round of the same loop.
constexpr int64_t kLongestLoopPauseMs = kHourMs;

// Stage ids and accumulators are new in each query, but the operator and its keys are not.
uint64_t description_of(const Run& run, const Query& query, const Finding& finding) {
  const Subjects& about = finding.subjects;
  uint64_t hash = stable_hash(fmt::format("{}/{}/{}/{}/{}/{}/{}/{}/{}/{}/{}", query.shape, owner(run, query),
                                          finding.kind, finding.cause, finding.node, fmt::join(about.columns, ","),
                                          without_run_marks(fmt::to_string(fmt::join(about.tables, " "))), about.host,
                                          about.executor, finding.caused_by.empty(), finding.paid_with.empty()));
  for (const auto& [label, value] : job_of(run, query).all) hash = stable_hash(value, stable_hash(label, hash));
  return hash;
}

}  // namespace

void LoopLedger::Problem::add(const Finding& finding, const Query& query) {
  // Queries that run side by side lose the same seconds.
  const int64_t new_ms = std::max<int64_t>(query.latest_event_at - std::max(query.started_at, latest_at), 0);
  const double new_share = ratio(new_ms, query.latest_event_at - query.started_at);
  if (occurrences.add(finding, {finding.severity, finding.joint_lost_seconds.value_or(0)}, new_share))
    worst_query = query.key();
  latest_at = std::max(latest_at, query.latest_event_at);
  if (finding.severity >= std::min(occurrences.worst().severity, Severity::warning))
    observed_at = std::max(observed_at, finding.observed_at);
}

Finding LoopLedger::Problem::finding() const {
  if (occurrences.count() == 1) return occurrences.worst();
  Finding whole = occurrences.with_totals(occurrences.worst());
  whole.observed_at = observed_at;
  whole.summary += fmt::format(", in the worst of {} queries that had this", occurrences.count());
  return whole;
}

// Findings of one query stay apart. Those that are alike are matched with an earlier query's in the order of their
// stages.
void LoopLedger::assign_ids(OpenQuery& open, const Run& run, const Query& query,
                            const std::vector<Finding>& findings) const {
  std::vector<const Finding*> in_order;
  in_order.reserve(findings.size());
  for (const Finding& finding : findings) in_order.push_back(&finding);
  std::ranges::stable_sort(in_order, [](const Finding* a, const Finding* b) { return a->stage_ids < b->stage_ids; });
  for (const Finding* finding : in_order) {
    Alias& alias = open.aliases.try_emplace(finding->id, Alias{.id = finding->id}).first->second;
    if (finding->provisional || alias.problem != 0) continue;
    const uint64_t description = description_of(run, query, *finding);
    alias.problem = description + open.alike[description]++;
    const auto known = problems_.find(alias.problem);
    if (known != problems_.end() && query.started_at - known->second.latest_at <= kLongestLoopPauseMs)
      alias.id = known->second.id;
  }
}

std::map<std::string, Recurred> LoopLedger::fold(const Run& run, const Query& query, bool final,
                                                 std::vector<Finding>& findings, std::vector<std::string>& withdrawn) {
  OpenQuery& open = open_[query.key()];
  // What was said of these before gives way to what is said now. A final review starts afresh, so that its outcome
  // does not depend on which live ones there were.
  std::vector<std::pair<std::string, Alias>> replaced;
  if (final) {
    const OpenQuery live = std::exchange(open, {});
    replaced.assign(live.aliases.begin(), live.aliases.end());
  }
  for (const std::string& id : std::exchange(withdrawn, {})) {
    if (auto entry = open.aliases.extract(id)) replaced.emplace_back(id, std::move(entry.mapped()));
  }
  for (const Finding& finding : findings) {
    const auto said = open.aliases.find(finding.id);
    if (said != open.aliases.end()) replaced.emplace_back(*said);
  }
  assign_ids(open, run, query, findings);

  std::map<std::string, Recurred> recurred;
  std::set<std::string> standing;
  for (Finding& finding : findings) {
    const Alias& alias = open.aliases.at(finding.id);
    const bool is_first = alias.id == finding.id;
    for (std::string* id : {&finding.id, &finding.caused_by, &finding.paid_with}) {
      if (const auto other = open.aliases.find(*id); other != open.aliases.end()) *id = other->second.id;
    }
    standing.insert(finding.id);
    if (finding.provisional || (is_first && !final)) continue;
    const auto known = problems_.find(alias.problem);
    Problem problem = is_first || known == problems_.end() ? Problem{.id = finding.id} : known->second;
    problem.add(finding, query);
    if (!is_first) recurred[problem.id] = {problem.worst_query, std::exchange(finding, problem.finding())};
    if (final) problems_[alias.problem] = std::move(problem);
  }

  // An occurrence that is taken back leaves the finding as the earlier queries made it.
  std::ranges::sort(replaced, {}, [](const auto& each) { return each.first; });
  for (const auto& [own_id, alias] : replaced) {
    if (!standing.insert(alias.id).second) continue;
    const auto known = problems_.find(alias.problem);
    if (alias.id == own_id) {
      withdrawn.push_back(own_id);
    } else if (known != problems_.end() && known->second.id == alias.id) {
      findings.push_back(known->second.finding());
      recurred[alias.id] = {known->second.worst_query};
    }
  }

  if (final) open_.erase(query.key());
  forget_oldest();
  return recurred;
}

// All at once, since one query can have thousands of findings.
void LoopLedger::forget_oldest() {
  if (problems_.size() <= kMostLoopProblems) return;
  std::vector<std::tuple<Timestamp, double, uint64_t>> ranks;
  ranks.reserve(problems_.size());
  for (const auto& [key, problem] : problems_)
    ranks.emplace_back(problem.latest_at, problem.occurrences.worst().lost_seconds.value_or(0), key);
  const auto first_kept = ranks.end() - kMostLoopProblems;
  std::ranges::nth_element(ranks, first_kept);
  for (auto rank = ranks.begin(); rank != first_kept; ++rank) problems_.erase(std::get<2>(*rank));
}

}  // namespace sparkwatch
