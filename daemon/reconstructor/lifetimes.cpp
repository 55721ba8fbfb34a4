// When the Reconstructor opens and closes executions and stages, so that memory follows what is running.
#include <algorithm>

#include "model/units.hpp"
#include "reconstructor/reconstructor.hpp"
#include "reconstructor/stage_recorder.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMostOpenQueries = 2000;
constexpr std::string_view kTooManyOpenQueries =
    "More than 2,000 executions were open at once, so the quietest were reported before their end.";
// How long, on the driver's clock, a stage that outlives its execution waits for its last tasks.
constexpr int64_t kLingerMs = 5 * kMinuteMs;
constexpr size_t kMostLingering = 1000;

// Ids rise, so the lowest is the one least likely to be heard of again.
template <typename Id>
void remember(std::set<Id>& recent, Id id) {
  constexpr size_t kRemembered = 2000;
  recent.insert(id);
  if (recent.size() > kRemembered) recent.erase(recent.begin());
}

}  // namespace

void Reconstructor::advance_clock(Timestamp time) {
  if (run_.started_at == 0) run_.started_at = time;
  run_.latest_event_at = std::max(run_.latest_event_at, time);
  while (!lingering_stages_.empty() && (lingering_stages_.size() > kMostLingering ||
                                        lingering_stages_.front().first + kLingerMs < run_.latest_event_at)) {
    release_stage(lingering_stages_.front().second);
    lingering_stages_.pop_front();
  }
}

Reconstructor::OpenQuery& Reconstructor::open_query(Key key) {
  if (const auto found = queries_.find(key); found != queries_.end()) return found->second;
  if (queries_.size() == kMostOpenQueries) {
    run_.note_gap(std::string(kTooManyOpenQueries));
    const auto latest_event = [](const auto& entry) { return entry.second.query.latest_event_at; };
    close_query(std::ranges::min_element(queries_, {}, latest_event)->first);
  }
  OpenQuery& open = queries_[key];
  open.query.redactor = redactor_.for_query();
  if (key.first == Owner::execution) open.query.id = key.second;
  if (key.first == Owner::job) open.query.job_id = key.second;
  open.query.started_at = open.query.latest_event_at = run_.latest_event_at;
  cluster_.open_query(run_.latest_event_at);
  return open;
}

// Iterating over a result starts jobs after their execution has ended. They are judged by themselves.
Reconstructor::Key Reconstructor::owner_of(const events::JobContext& context, Key otherwise) const {
  if (!context.execution_id || recently_closed_executions_.contains(*context.execution_id)) return otherwise;
  return {Owner::execution, *context.execution_id};
}

Reconstructor::OpenStage& Reconstructor::attach_stage(int32_t id, Key owner) {
  Query& query = open_query(owner).query;
  OpenStage& open = stages_[id];
  if (!open.stage) open.stage = std::make_shared<Stage>(Stage{.id = id});
  if (std::ranges::find(open.owners, owner) == open.owners.end()) {
    open.owners.push_back(owner);
    query.stages.push_back(open.stage);
  }
  return open;
}

// A stage that was let go stays gone. One that was never heard of has lost its job's start.
Reconstructor::OpenStage* Reconstructor::find_stage(int32_t id, const events::JobContext& context) {
  if (const auto found = stages_.find(id); found != stages_.end()) return &found->second;
  if (recently_released_stages_.contains(id)) return nullptr;
  run_.note_gap("Spark dropped the start of a job, so its stages are left out of the plan's figures.");
  return &attach_stage(id, owner_of(context, {Owner::stage, id}));
}

void Reconstructor::close_query(Key key) {
  auto entry = queries_.extract(key);
  OpenQuery& open = entry.mapped();
  if (key.first == Owner::execution) remember(recently_closed_executions_, key.second);
  for (const auto& [job, stage_ids] : open.running_jobs) job_owners_.erase(job);
  cluster_.close_query(open.query.latest_event_at);
  if (open.query.status == Status::failed && (open.error || open.stage_error))
    open.query.error = redactor_.masked(std::move(open.error ? *open.error : *open.stage_error), &open.query);
  join_to_outer_execution(open.query);
  outcome_.on_query_closed(open.query);
  observer_.on_query_closed(open.query);
  for (const auto& stage : open.query.stages) {
    OpenStage& held = stages_.at(stage->id);
    std::erase(held.owners, key);
    if (!held.owners.empty()) continue;
    for (const StageAttempt& attempt : stage->attempts) cluster_.end_stage(*stage, attempt, open.query.latest_event_at);
    if (held.settled_attempts.size() == stage->attempts.size()) {
      release_stage(stage->id);
    } else {
      forget_sql_metrics(*stage);
      lingering_stages_.emplace_back(run_.latest_event_at, stage->id);
    }
  }
}

// A stream runs one batch at a time, so a batch that is still open long after a later one began has lost its end.
void Reconstructor::close_earlier_batches(const MicroBatch& batch) {
  constexpr int64_t kBatchesOfGrace = 100;
  std::vector<Key> stale;
  for (const auto& [key, open] : queries_) {
    const std::optional<MicroBatch>& other = open.query.batch;
    if (!other || other->number >= batch.number || other->stream_id != batch.stream_id) continue;
    const bool quiet = open.query.latest_event_at + kMinuteMs < run_.latest_event_at;
    const bool is_far_behind = !open.query.stages.empty() && batch.number - other->number > kBatchesOfGrace;
    if ((quiet && open.running_jobs.empty()) || is_far_behind) stale.push_back(key);
  }
  for (const Key& key : stale) close_query(key);
}

void Reconstructor::settle(OpenStage& open, bool even_if_unfinished) {
  for (const StageAttempt& attempt : open.stage->attempts) {
    const bool finished = attempt.status != Status::running && attempt.open_tasks.empty();
    if ((finished || even_if_unfinished) && open.settled_attempts.insert(attempt.number).second) {
      observer_.on_stage_settled(summarise(*open.stage, attempt));
    }
  }
}

void Reconstructor::release_stage(int32_t id) {
  const auto found = stages_.find(id);
  if (found == stages_.end() || !found->second.owners.empty()) return;  // a later job took it up again
  settle(found->second, true);
  if (!found->second.stage->attempts.empty()) remember(recently_released_stages_, id);
  stages_.erase(found);
}

std::vector<const Query*> Reconstructor::busy_queries() const {
  std::vector<const Query*> busy;
  for (const auto& [key, open] : queries_) {
    if (!open.running_jobs.empty()) busy.push_back(&open.query);
  }
  return busy;
}

void Reconstructor::close() {
  while (!queries_.empty()) {
    // One with no job running has more likely lost its end than gone on until now.
    auto next = queries_.begin();
    // A micro-batch's inner execution needs the outer one.
    for (auto later = next; next->second.query.batch && ++later != queries_.end();) {
      if (later->second.query.batch == next->second.query.batch) next = later;
    }
    OpenQuery& open = next->second;
    if (!open.running_jobs.empty()) {
      open.query.latest_event_at = run_.latest_event_at;
      for (const auto& stage : open.query.stages) {
        if (!stage->attempts.empty()) stage->attempts.back().cut_off = stage->attempts.back().status == Status::running;
      }
    }
    close_query(next->first);
  }
  outcome_.conclude();
  for (const auto& [since, id] : lingering_stages_) release_stage(id);
  lingering_stages_.clear();
  update_account();
}

}  // namespace sparkwatch
