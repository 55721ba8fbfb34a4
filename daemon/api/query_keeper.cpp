#include "api/query_keeper.hpp"

#include <algorithm>
#include <iterator>

#include "api/query_json.hpp"
#include "model/units.hpp"
#include "plan/plan_walks.hpp"
#include "reconstructor/plan_builder.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kSlowestKept = 10;
// Past this, a fault is forgotten, and the batch that showed it is left to retention.
constexpr size_t kMostStreamFaults = 10'000;

bool is_cheap_to_hold(const Query& query) {
  size_t bytes = 0;
  for (const LoggedPlan& plan : query.logged_plans) bytes += plan.json.size();
  for (const auto& stage : query.stages) {
    for (const StageAttempt& attempt : stage->attempts) bytes += attempt.tasks.size() * sizeof(Task);
  }
  return bytes <= 256 * kKiB;
}

// The batch that a stream's finding speaks of may have gone by before the fault had recurred enough to be reported.
// This batch has the same fault, and nearly always the same plan.
Finding as_in_batch(Finding finding, const Query& batch) {
  if (finding.execution_id == batch.id) return finding;
  const auto same = std::ranges::find_if(batch.plan.nodes, [&](const Node& node) {
    return node.id == finding.node_id && operator_name(node) == finding.node;
  });
  const bool found = same != batch.plan.nodes.end();
  finding.stage_ids = found ? same->stage_ids : std::vector<int32_t>();
  finding.stage_attempt = 0;
  if (!found) finding.node_id.reset();
  return finding;
}

// Finds again the nodes of findings that were raised on an earlier plan.
void renumber(std::vector<Finding>& findings, const Plan& plan, bool only_provisional) {
  for (Finding& finding : findings) {
    if (only_provisional && !finding.provisional) continue;
    const NodeIndex node = node_of(finding, plan);
    finding.node_id = node == kNoNode ? std::nullopt : plan[node].id;
  }
}

}  // namespace

void QueryKeeper::on_review(const Review& review, bool is_replay) {
  is_replay_ = is_replay;
  if (!review.final) return note_running(review);
  const Run& run = review.run;
  const Query& query = review.query;
  const int64_t key = query.key();
  std::vector<Finding> findings = query.batch ? move_stream_faults(review) : shown_on_its_query(review);
  // One whose findings have all been withdrawn stays too, since an alert may link to it.
  const bool has_findings = running_.erase(key) > 0 || (!findings.empty() && !query.batch);
  if (!has_findings && findings.empty() && query.is_quick_command()) return;
  ++query_count_;
  const size_t place = rank(run, {key, query.duration_ms(), has_findings});
  if (is_replay) return;

  renumber(findings, query.plan, true);
  if (!has_findings && findings.empty() && place >= kSlowestKept) {
    if (place < kMostListed) list(run, query);
  } else if (!has_findings && is_cheap_to_hold(query)) {
    waiting_[key] = {query, std::move(findings)};
  } else {
    keep(run, query, findings);
  }
}

void QueryKeeper::flush(const Run& run) {
  for (const auto& [key, waiting] : std::exchange(waiting_, {})) keep(run, waiting.query, waiting.findings);
  for (auto& [key, running] : running_) {
    if (!std::exchange(running.changed, false)) continue;
    Query so_far = *running.query;
    so_far.plan = build_latest_plan(so_far, [](const SkippedLine& /*reported by its review*/) {});
    for (const Finding& finding : running.findings) {
      so_far.latest_event_at = std::max(so_far.latest_event_at, finding.observed_at);
    }
    renumber(running.findings, so_far.plan, false);
    keep(run, so_far, running.findings);
  }
}

int64_t QueryKeeper::query_of(const Finding& finding, const Query& reviewed) const {
  if (const auto round = earlier_rounds_.find(finding.id); round != earlier_rounds_.end()) return round->second;
  const auto fault = faults_.find(finding.id);
  return fault == faults_.end() ? reviewed.key() : fault->second.key;
}

void QueryKeeper::note_page_gone(const std::string& id) {
  if (const auto fault = faults_.extract(id)) faults_of_batch_.erase(fault.mapped().key);
}

// A loop's finding stays on its worst round, which was kept for it.
std::vector<Finding> QueryKeeper::shown_on_its_query(const Review& review) {
  earlier_rounds_.clear();
  std::vector<Finding> shown;
  for (const Finding& finding : review.findings) {
    if (const std::optional<int64_t> key = review.earlier_query_of(finding)) {
      earlier_rounds_[finding.id] = *key;
    } else {
      shown.push_back(finding);
    }
  }
  return shown;
}

void QueryKeeper::note_running(const Review& review) {
  Running& running = running_[review.query.key()];
  running.query = &review.query;
  running.changed |= !is_replay_;
  std::erase_if(running.findings, [&](const Finding& earlier) {
    return std::ranges::count(review.findings, earlier.id, &Finding::id) +
               std::ranges::count(review.withdrawn, earlier.id) >
           0;
  });
  std::ranges::move(shown_on_its_query(review), std::back_inserter(running.findings));
}

// Returns the findings that are shown on this batch from now on.
std::vector<Finding> QueryKeeper::move_stream_faults(const Review& review) {
  const int64_t key = review.query.key();
  const Run& run = review.run;
  std::vector<Finding> moved;
  for (const Finding& finding : review.findings) {
    if (!is_replay_) confirm_fault(run, finding.id);
    const StreamFault now{.worst = {finding.execution_id, finding.stage_ids}, .key = key, .is_replayed = is_replay_};
    const auto known = faults_.find(finding.id);
    if (known != faults_.end() && known->second.worst == now.worst) continue;
    if (known != faults_.end()) release_batch(run, known->second.key);
    if (known == faults_.end() && faults_.size() >= kMostStreamFaults) {
      faults_of_batch_.erase(faults_.extract(faults_.begin()).mapped().key);
    }
    faults_[finding.id] = now;
    ++faults_of_batch_[key];
    moved.push_back(as_in_batch(finding, review.query));
  }
  return moved;
}

void QueryKeeper::confirm_fault(const Run& run, const std::string& id) {
  const auto fault = faults_.find(id);
  if (fault == faults_.end() || !std::exchange(fault->second.is_replayed, false)) return;
  const int64_t assumed = fault->second.key;
  if (const auto place = earlier_places_.extract(id)) {
    fault->second.key = place.mapped();
    ++faults_of_batch_[place.mapped()];
  } else {
    faults_.erase(fault);
  }
  release_batch(run, assumed);
}

void QueryKeeper::release_batch(const Run& run, int64_t key) {
  const auto batch = faults_of_batch_.find(key);
  if (batch == faults_of_batch_.end() || --batch->second > 0) return;
  faults_of_batch_.erase(batch);
  const auto ranked = std::ranges::find(slowest_, key, &Ranked::key);
  if (ranked == slowest_.end()) {
    demote(run, key, QueryChange::Action::drop);
  } else if (static_cast<size_t>(ranked - slowest_.begin()) >= kSlowestKept) {
    demote(run, key, QueryChange::Action::drop_page);
  }
}

// Returns its place among the slowest, and demotes those that it pushes past a limit.
size_t QueryKeeper::rank(const Run& run, Ranked query) {
  const auto after = std::ranges::upper_bound(slowest_, query.duration_ms, std::greater(), &Ranked::duration_ms);
  const auto place = static_cast<size_t>(after - slowest_.begin());
  slowest_.insert(after, query);
  const auto push_past = [&](size_t limit, QueryChange::Action action) {
    if (place >= limit || slowest_.size() <= limit) return;
    const Ranked& pushed = slowest_[limit];
    if (!pushed.has_findings && !faults_of_batch_.contains(pushed.key)) demote(run, pushed.key, action);
  };
  push_past(kSlowestKept, QueryChange::Action::drop_page);
  push_past(kMostListed, QueryChange::Action::drop);
  if (slowest_.size() > kMostListed) slowest_.pop_back();
  return place;
}

void QueryKeeper::demote(const Run& run, int64_t key, QueryChange::Action action) {
  if (const auto waiting = waiting_.extract(key)) {
    if (action == QueryChange::Action::drop_page) list(run, waiting.mapped().query);
  } else if (!is_replay_) {
    changes_.push_back({.action = action, .row = {.key = key}});
  }
}

void QueryKeeper::list(const Run& run, const Query& query, std::string page) {
  changes_.push_back(query_rows(run, query));
  changes_.back().page = std::move(page);
}

void QueryKeeper::keep(const Run& run, const Query& query, const std::vector<Finding>& findings) {
  list(run, query, compressed_page(query_page(run, {context_.history_server, run}, query, findings)));
}

}  // namespace sparkwatch
