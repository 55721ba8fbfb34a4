// What each event means. lifetimes.cpp opens and closes the executions and stages that they speak of.
#include "reconstructor/reconstructor.hpp"

#include <algorithm>
#include <limits>

#include "reconstructor/stage_recorder.hpp"

namespace sparkwatch {
namespace {

// The first plan is kept to compare with, and the one before the latest in case the latest is a bad line.
void keep_plan(Execution& execution, std::string&& json, const Reconstructor::Origin& origin) {
  auto& plans = execution.logged_plans;
  if (plans.size() == 3) plans.erase(plans.begin() + 1);
  plans.push_back({.json = std::move(json), .file = origin.file, .line = origin.line});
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

void Reconstructor::on(events::LogStart& start) { application_.spark_version = std::move(start.spark_version); }

void Reconstructor::on(events::ApplicationStart& start) {
  application_.id = std::move(start.id);
  application_.attempt = std::move(start.attempt);
  application_.name = std::move(start.name);
  application_.user = std::move(start.user);
  application_.started_at = start.time;
  advance_clock(start.time);
}

void Reconstructor::on(const events::ApplicationEnd& end) {
  advance_clock(end.time);
  application_.status = end.exit_code == 0 ? Status::completed : Status::failed;
}

void Reconstructor::on(events::Environment& environment) {
  application_.properties = std::move(environment.properties);
}

void Reconstructor::on(const events::ExecutorAdded& added) {
  Executor& executor = application_.executors[executor_index(added.id, added.host)];
  if (!executor.removed) alive_cores_ += added.cores - executor.cores;
  executor.cores = added.cores;
}

void Reconstructor::on(const events::ExecutorRemoved& removed) {
  Executor& executor = application_.executors[executor_index(removed.id, "")];
  if (executor.removed) return;
  alive_cores_ -= executor.cores;
  executor.removed = true;
  if (removed.loss) application_.lost_executors.push_back({removed.time, *removed.loss});
}

int32_t Reconstructor::executor_index(const std::string& id, const std::string& host) {
  const auto [entry, is_new] = executor_indices_.try_emplace(id, static_cast<int32_t>(application_.executors.size()));
  if (is_new) application_.executors.push_back({.id = id, .host = host});
  return entry->second;
}

void Reconstructor::on(events::OperationStart& start) {
  constexpr size_t kRemembered = 1000;
  if (recent_operations_.size() == kRemembered) recent_operations_.pop_back();
  if (!start.group_or_tag.empty() && !start.user.empty()) recent_operations_.push_front(std::move(start));
}

void Reconstructor::adopt(OpenExecution& open, events::JobContext& context) {
  Execution& execution = open.execution;
  execution.latest_event_at = application_.latest_event_at;
  execution.properties.merge(context.properties);
  if (context.batch) execution.batch = context.batch;
  if (!context.user.empty()) execution.user = context.user;
  if (!execution.user.empty()) return;
  const auto operation = std::ranges::find_if(recent_operations_, [&](const events::OperationStart& each) {
    return each.group_or_tag == context.group || context.tags.find(each.group_or_tag) != std::string::npos;
  });
  if (operation != recent_operations_.end()) execution.user = operation->user;
}

void Reconstructor::on(events::JobStart& start) {
  advance_clock(start.time);
  if (start.context.batch) close_earlier_batches(*start.context.batch);
  const Key key = owner_of(start.context, {Owner::job, start.id});
  OpenExecution& open = open_execution(key);
  adopt(open, start.context);
  job_owners_.insert_or_assign(start.id, key);
  std::vector<int32_t>& stage_ids = open.running_jobs[start.id];
  for (const events::StageInfo& info : start.stages) {
    Stage& stage = *attach_stage(info.id, key).stage;
    stage.partitions = std::max(stage.partitions, info.tasks);

    stage.has_job = true;
    stage_ids.push_back(info.id);
  }
}

void Reconstructor::on(const events::JobEnd& end) {
  advance_clock(end.time);
  const auto job = job_owners_.extract(end.id);
  const auto owner = job.empty() ? executions_.end() : executions_.find(job.mapped());
  if (owner == executions_.end()) return;
  OpenExecution& open = owner->second;
  open.running_jobs.erase(end.id);
  open.has_failed_job |= end.failed;
  open.execution.latest_event_at = std::max(open.execution.latest_event_at, end.time);
  if (owner->first.first == Owner::job) {
    open.execution.status = end.failed ? Status::failed : Status::completed;
    close_execution(owner->first);
  }
}

void Reconstructor::on(events::StageSubmitted& submitted) {
  advance_clock(submitted.stage.submitted_at);
  if (OpenStage* open = find_stage(submitted.stage.id, submitted.context)) {
    record_submission(*open->stage, submitted.stage);
  }
}

void Reconstructor::on(const events::StageCompleted& completed) {
  const events::StageInfo& info = completed.stage;
  advance_clock(info.completed_at);
  OpenStage* open = find_stage(info.id, {});
  if (open == nullptr) return;
  record_completion(*open->stage, info);
  const std::vector<Key> owners = open->owners;
  const std::shared_ptr<Stage> stage = open->stage;
  after_stage_event(*open, info.attempt);
  if (owners.empty()) return;
  Execution& execution = executions_.at(owners.front()).execution;
  execution.latest_event_at = std::max(execution.latest_event_at, info.completed_at);
  if (owners.front().first == Owner::stage) {
    execution.status = info.failed ? Status::failed : Status::completed;
    close_execution(owners.front());
  } else {
    observer_.on_stage_completed(execution, *stage, attempt_of(*stage, info.attempt));
  }
}

Reconstructor::OpenStage* Reconstructor::stage_of_task(events::TaskStart& event) {
  advance_clock(event.task.finished_at());
  event.task.executor = executor_index(event.executor, event.host);
  Timestamp& first_task_at = application_.executors[event.task.executor].first_task_at;
  if (first_task_at == 0 || event.task.launched_at < first_task_at) first_task_at = event.task.launched_at;
  const auto known = stages_.find(event.stage_id);
  return known != stages_.end() ? &known->second : find_stage(event.stage_id, {});
}

void Reconstructor::on(events::TaskStart& start) {
  if (OpenStage* open = stage_of_task(start)) record_task_start(*open->stage, start);
}

void Reconstructor::on(events::TaskEnd& end) {
  if (OpenStage* open = stage_of_task(end)) {
    record_task_end(*open->stage, end, !open->owners.empty());
    after_stage_event(*open, end.stage_attempt);
  }
}

void Reconstructor::after_stage_event(OpenStage& open, int32_t attempt_number) {
  StageAttempt& attempt = attempt_of(*open.stage, attempt_number);
  const int64_t cores = std::min<int64_t>(alive_cores_, std::numeric_limits<int32_t>::max());
  attempt.cores = std::max(attempt.cores, static_cast<int32_t>(cores));
  if (attempt.status != Status::running) settle(open, false);
}

void Reconstructor::on(events::ExecutionStart& start, const Origin& origin) {
  advance_clock(start.time);
  recently_closed_executions_.erase(start.id);
  Execution& execution = open_execution({Owner::execution, start.id}).execution;
  execution.description = std::move(start.description);
  execution.started_at = execution.latest_event_at = start.time;
  start.properties.merge(execution.properties);
  execution.properties = std::move(start.properties);
  keep_plan(execution, std::move(start.plan), origin);
}

void Reconstructor::on(events::PlanUpdate& update, const Origin& origin) {
  if (recently_closed_executions_.contains(update.execution_id)) return;
  keep_plan(open_execution({Owner::execution, update.execution_id}).execution, std::move(update.plan), origin);
}

void Reconstructor::on(const events::DriverUpdates& driver) {
  const auto open = executions_.find({Owner::execution, driver.execution_id});
  if (open == executions_.end()) return;
  auto& updates = open->second.execution.driver_updates;
  updates.insert(updates.end(), driver.updates.begin(), driver.updates.end());
}

void Reconstructor::on(const events::ExecutionEnd& end) {
  advance_clock(end.time);
  const auto found = executions_.find({Owner::execution, end.id});
  if (found == executions_.end()) return;
  OpenExecution& open = found->second;
  // Older logs do not say how it went, and a failed job's own end can come after this. Its stage's end cannot.
  bool failed = open.has_failed_job;
  for (const auto& [job, stage_ids] : open.running_jobs) {
    for (const int32_t id : stage_ids) {
      const auto& attempts = stages_.at(id).stage->attempts;
      failed |= !attempts.empty() && attempts.back().status == Status::failed;
    }
  }
  open.execution.status = end.failed.value_or(failed) ? Status::failed : Status::completed;
  open.execution.latest_event_at = std::max(end.time, open.execution.started_at);
  close_execution(found->first);
}

}  // namespace sparkwatch
