// What each event means. lifetimes.cpp opens and closes the executions and stages that they speak of.
#include "reconstructor/reconstructor.hpp"

#include <algorithm>

#include "reconstructor/stage_recorder.hpp"

namespace sparkwatch {
namespace {

// The first plan is kept to compare with, and the one before the latest in case the latest is a bad line.
void keep_plan(Query& query, std::string&& json, const Reconstructor::Origin& origin) {
  auto& plans = query.logged_plans;
  if (plans.size() == 3) plans.erase(plans.begin() + 1);
  plans.push_back({.json = std::move(json), .file = origin.file, .line = origin.line});
}

// A failure cancels the query's other jobs, and the query's own error wraps the job's.
void keep_most_telling(std::optional<Error>& known, std::optional<Error>&& later) {
  if (later && (!known || (known->cancelled && !later->cancelled))) known = std::move(later);
}

}  // namespace

void Reconstructor::apply(events::Event&& event, const Origin& origin) {
  std::visit(
      [&](auto& typed) {
        if constexpr (requires { typed.plan; }) {
          on(typed, origin);
        } else {
          on(typed);
        }
      },
      event);
}

void Reconstructor::on(events::LogStart& start) { run_.spark_version = std::move(start.spark_version); }

void Reconstructor::on(events::ApplicationStart& start) {
  run_.id = std::move(start.id);
  run_.attempt = std::move(start.attempt);
  run_.name = std::move(start.name);
  run_.user = std::move(start.user);
  run_.started_at = start.time;
  advance_clock(start.time);
}

void Reconstructor::on(const events::ApplicationEnd& end) {
  advance_clock(end.time);
  outcome_.on_application_end(end.exit_code);
}

void Reconstructor::on(events::Environment& environment) { run_.properties = std::move(environment.properties); }

void Reconstructor::on(const events::ExecutorAdded& added) {
  advance_clock(added.time);
  cluster_.add_executor(added);
}

void Reconstructor::on(const events::ExecutorRemoved& removed) {
  advance_clock(removed.time);
  cluster_.remove_executor(removed);
}

void Reconstructor::on(events::OperationStart& start) {
  constexpr size_t kRemembered = 1000;
  run_.serves_users = true;
  if (recent_operations_.size() == kRemembered) recent_operations_.pop_back();
  if (!start.group_or_tag.empty() && !start.user.empty()) recent_operations_.push_front(std::move(start));
}

void Reconstructor::adopt(OpenQuery& open, events::JobContext& context) {
  Query& query = open.query;
  query.latest_event_at = run_.latest_event_at;
  query.properties.merge(context.properties);
  if (context.batch) query.batch = context.batch;
  if (!context.user.empty()) query.user = context.user;
  if (!query.user.empty()) return;
  const auto operation = std::ranges::find_if(recent_operations_, [&](const events::OperationStart& each) {
    return each.group_or_tag == context.group || context.tags.find(each.group_or_tag) != std::string::npos;
  });
  if (operation != recent_operations_.end()) query.user = operation->user;
}

void Reconstructor::on(events::JobStart& start) {
  advance_clock(start.time);
  if (start.context.batch) close_earlier_batches(*start.context.batch);
  const Key key = owner_of(start.context, {Owner::job, start.id});
  OpenQuery& open = open_query(key);
  adopt(open, start.context);
  job_owners_.insert_or_assign(start.id, key);
  std::vector<int32_t>& stage_ids = open.running_jobs[start.id];
  for (const events::StageInfo& info : start.stages) {
    Stage& stage = *attach_stage(info.id, key).stage;
    stage.partitions = std::max(stage.partitions, info.tasks);

    stage.has_job = true;
    stage.rdd = info.rdd;
    stage_ids.push_back(info.id);
  }
}

void Reconstructor::on(events::JobEnd& end) {
  advance_clock(end.time);
  const auto job = job_owners_.extract(end.id);
  const auto owner = job.empty() ? queries_.end() : queries_.find(job.mapped());
  if (owner == queries_.end()) return;
  OpenQuery& open = owner->second;
  if (const auto ended = open.running_jobs.extract(end.id); !ended.empty() && end.error && end.error->cancelled) {
    for (const int32_t id : ended.mapped()) {
      std::vector<StageAttempt>& attempts = stages_.at(id).stage->attempts;
      if (!attempts.empty()) attempts.back().cancelled = true;
    }
  }
  open.has_failed_job |= end.failed;
  keep_most_telling(open.error, std::move(end.error));
  open.query.latest_event_at = std::max(open.query.latest_event_at, end.time);
  if (owner->first.first == Owner::job) {
    open.query.status = end.failed ? Status::failed : Status::completed;
    close_query(owner->first);
  }
}

void Reconstructor::on(events::StageSubmitted& submitted) {
  advance_clock(submitted.stage.submitted_at);
  if (OpenStage* open = find_stage(submitted.stage.id, submitted.context)) {
    Stage& stage = *open->stage;
    record_submission(stage, submitted.stage);
    stage.parent_rdds.clear();
    for (const int32_t parent : stage.parent_ids) {
      if (const auto found = stages_.find(parent); found != stages_.end())
        stage.parent_rdds.push_back(found->second.stage->rdd);
    }
    StageAttempt& attempt = attempt_of(stage, submitted.stage.attempt);
    if (attempt.open_tasks.empty()) attempt.task_cpus = cluster_.task_cpus(submitted.stage.profile);
    cluster_.start_stage(stage, attempt);
    if (!open->owners.empty()) observer_.on_stage_submitted(queries_.at(open->owners.front()).query, stage);
  }
}

void Reconstructor::on(const events::StageCompleted& completed) {
  const events::StageInfo& info = completed.stage;
  advance_clock(info.completed_at);
  OpenStage* open = find_stage(info.id, {});
  if (open == nullptr) return;
  record_completion(*open->stage, info);
  cluster_.end_stage(*open->stage, attempt_of(*open->stage, info.attempt),
                     info.completed_at > 0 ? info.completed_at : run_.latest_event_at);
  const std::vector<Key> owners = open->owners;
  const std::shared_ptr<Stage> stage = open->stage;
  after_stage_event(*open, info.attempt);
  if (owners.empty()) return;
  Query& query = queries_.at(owners.front()).query;
  if (info.error && !info.error->cancelled) queries_.at(owners.front()).stage_error = info.error;
  query.latest_event_at = std::max(query.latest_event_at, info.completed_at);
  if (owners.front().first == Owner::stage) {
    query.status = info.error ? Status::failed : Status::completed;
    close_query(owners.front());
  } else {
    observer_.on_stage_completed(query, *stage, attempt_of(*stage, info.attempt));
  }
}

Reconstructor::OpenStage* Reconstructor::stage_of_task(events::TaskStart& event) {
  advance_clock(event.task.finished_at());
  event.task.executor = cluster_.executor_index(event.executor, event.host);
  Timestamp& first_task_at = run_.executors[event.task.executor].first_task_at;
  if (first_task_at == 0 || event.task.launched_at < first_task_at) first_task_at = event.task.launched_at;
  const auto known = stages_.find(event.stage_id);
  return known != stages_.end() ? &known->second : find_stage(event.stage_id, {});
}

void Reconstructor::on(events::TaskStart& start) {
  if (OpenStage* open = stage_of_task(start)) {
    cluster_.start_task(*open->stage, attempt_of(*open->stage, start.stage_attempt), start);
    record_task_start(*open->stage, start);
  }
}

void Reconstructor::on(events::TaskEnd& end) {
  if (OpenStage* open = stage_of_task(end)) {
    cluster_.end_task(*open->stage, attempt_of(*open->stage, end.stage_attempt), end);
    record_task_end(*open->stage, end, !open->owners.empty());
    after_stage_event(*open, end.stage_attempt);
  }
}

void Reconstructor::after_stage_event(OpenStage& open, int32_t attempt_number) {
  StageAttempt& attempt = attempt_of(*open.stage, attempt_number);
  attempt.cores = std::max(attempt.cores, cluster_.cores());
  if (attempt.status != Status::running) settle(open, false);
}

void Reconstructor::on(events::ExecutionStart& start, const Origin& origin) {
  advance_clock(start.time);
  recently_closed_executions_.erase(start.id);
  Query& query = open_query({Owner::execution, start.id}).query;
  query.description = std::move(start.description);
  if (start.batch) query.batch = std::move(start.batch);
  query.started_at = query.latest_event_at = start.time;
  start.properties.merge(query.properties);
  query.properties = std::move(start.properties);
  keep_plan(query, std::move(start.plan), origin);
}

void Reconstructor::on(events::PlanUpdate& update, const Origin& origin) {
  if (recently_closed_executions_.contains(update.execution_id)) return;
  keep_plan(open_query({Owner::execution, update.execution_id}).query, std::move(update.plan), origin);
}

void Reconstructor::on(const events::DriverUpdates& driver) {
  const auto open = queries_.find({Owner::execution, driver.execution_id});
  if (open == queries_.end()) return;
  auto& updates = open->second.query.driver_updates;
  updates.insert(updates.end(), driver.updates.begin(), driver.updates.end());
}

void Reconstructor::on(events::ExecutionEnd& end) {
  advance_clock(end.time);
  const auto found = queries_.find({Owner::execution, end.id});
  if (found == queries_.end()) return;
  OpenQuery& open = found->second;
  // Older logs do not say how it went, and a failed job's own end can come after this. Its stage's end cannot.
  bool failed = open.has_failed_job;
  for (const auto& [job, stage_ids] : open.running_jobs) {
    for (const int32_t id : stage_ids) {
      std::vector<StageAttempt>& attempts = stages_.at(id).stage->attempts;
      if (attempts.empty()) continue;
      failed |= attempts.back().status == Status::failed;
      attempts.back().cancelled |= run_.status != Status::running;  // by the application's shutdown
    }
  }
  if (end.error && run_.has_ended()) end.error->cancelled = true;
  keep_most_telling(open.error, std::move(end.error));
  // The stage's reason stands in for that of a job whose end is yet to come.
  if (!open.running_jobs.empty() && failed && open.stage_error && !run_.has_ended()) open.error = open.stage_error;
  open.query.status = end.failed.value_or(failed) ? Status::failed : Status::completed;
  open.query.latest_event_at = std::max(end.time, open.query.started_at);
  close_query(found->first);
}

}  // namespace sparkwatch
