#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "detectors/inspection.hpp"
#include "detectors/tasks/chance.hpp"
#include "plan/dialect.hpp"

namespace sparkwatch::kinds::task_failures {
namespace {

constexpr Threshold kWarningTasks{
    "warning_tasks", Threshold::Type::count, 100,
    "Failed attempts in one stage that make a warning. Those on preempted executors do not count."};
constexpr std::array kThresholds{&kWarningTasks};

bool is_exhaustion(const Failure& failure) {
  return failure.kind == FailureKind::out_of_memory || failure.kind == FailureKind::gpu_out_of_memory ||
         failure.kind == FailureKind::disk_full;
}

std::string described(const Failure& failure) {
  constexpr std::array kPhrases{
      "out of memory",      "out of GPU memory",    "disk full",           "executor crashed or unreachable",
      "executor preempted", "shuffle fetch failed", "shuffle output lost", "an exception",
      "another reason"};
  if (!failure.exception_class.empty()) return failure.exception_class.substr(failure.exception_class.rfind('.') + 1);
  return kPhrases.at(static_cast<size_t>(failure.kind));
}

std::vector<Advice> advice_on_memory(const SparkSettings& settings) {
  const std::string_view overhead =
      settings.is_local()
          ? ""
          : "; if it was the container and not the heap, as with Python UDFs, raise `spark.executor.memoryOverhead`";
  if (!settings.is_on(spark::kOffHeap))
    return {advise_more_memory("use more partitions, or", settings, settings.task_heap(), 2, overhead)};
  return {advise_more_memory("use more partitions, or, if a sort, join or aggregate could not get memory,", settings,
                             spark::kOffHeapSize, 2),
          advise_more_memory("if the error names the Java heap,", settings, settings.task_heap(), 2, overhead)};
}

std::string advice_for(FailureKind kind) {
  switch (kind) {
    case FailureKind::gpu_out_of_memory:
      return std::string(gpu_memory_advice());
    case FailureKind::disk_full:
      return "give the executors more local disk, or shuffle and spill less";
    case FailureKind::preempted:
      return "the cluster took the executors back: run long stages on capacity that stays, or let executors move their "
             "shuffle blocks when they are decommissioned";
    case FailureKind::executor_lost:
      return "read the lost executor's own log and its host's: a kill for memory, a crash in native code and a long "
             "pause all look like this";
    case FailureKind::fetch_failed:
    case FailureKind::output_lost:
      return "find out why the executor or host that held the shuffle files lost them; the stages before had to run "
             "again";
    default:
      return "read the exception on the stage's page; if a retry succeeds, handle it within the task so that its work "
             "is not done twice";
  }
}

// Across a stage's attempts; out of memory first, then the most frequent.
std::vector<FailureGroup> failures_of(const Stage& stage) {
  std::vector<FailureGroup> groups;
  for (const StageAttempt& attempt : stage.attempts) {
    for (const FailureGroup& group : attempt.failures) add_failures(groups, group);
  }
  std::ranges::stable_sort(
      groups, {}, [](const FailureGroup& group) { return std::pair(!is_exhaustion(group.failure), -group.tasks); });
  return groups;
}

struct HostLosses {
  std::string host;
  int64_t executors = 0;
};

// The hosts that keep losing executors, more than chance would give any of the run's hosts. The worst is first.
std::vector<HostLosses> dying_hosts(const Run& run) {
  constexpr int64_t kLeastLosses = 3;
  constexpr size_t kLatestLosses = 200;
  constexpr double kFalseAlarmRate = 0.01;
  std::map<std::string_view, int64_t> by_host;
  int64_t losses = 0;
  for (const ExecutorLoss& loss :
       std::span(run.lost_executors).last(std::min(run.lost_executors.size(), kLatestLosses))) {
    // Running out of memory comes with the task, wherever it runs.
    if (loss.failure.kind != FailureKind::executor_lost) continue;
    ++by_host[run.executors[loss.executor].host];
    ++losses;
  }
  if (losses < kLeastLosses) return {};
  std::set<std::string_view> hosts;
  for (const Executor& executor : run.executors) {
    if (executor.first_task_at > 0 || by_host.contains(executor.host)) hosts.insert(executor.host);
  }
  std::vector<HostLosses> dying;
  for (const auto& [host, count] : by_host) {
    const double surprise =
        static_cast<double>(count) * std::log(static_cast<double>(hosts.size())) - log_choose(losses, count);
    // Among two or three hosts, chance can hardly be ruled out.
    const bool has_nearly_all = hosts.size() > 1 && 10 * count >= 9 * losses;
    if (count >= kLeastLosses && (has_nearly_all || is_significant(surprise, std::ssize(hosts), kFalseAlarmRate)))
      dying.push_back({short_name(std::string(host)), count});
  }
  std::ranges::stable_sort(dying, std::greater(), &HostLosses::executors);
  return dying;
}

void blame_dying_hosts(Candidate& finding, const Run& run) {
  constexpr size_t kMostNamed = 5;
  std::vector<HostLosses> hosts = dying_hosts(run);
  if (hosts.empty()) return;
  hosts.resize(std::min(hosts.size(), kMostNamed));
  std::vector<std::string> parts;
  parts.reserve(hosts.size());
  for (const auto& [host, executors] : hosts)
    parts.push_back(fmt::format("host {} ({} lost)", host, counted(executors, "executor")));
  finding.subjects.host = hosts.front().host;
  finding.advice.emplace(finding.advice.begin(),
                         fmt::format("check or drain {}; other hosts lose few or none", listed(parts)));
}

void describe(Inspection& inspection, Candidate& finding, const std::string& lead,
              const std::vector<FailureGroup>& groups) {
  constexpr size_t kMostNamed = 4;
  std::vector<std::string> parts;
  for (const FailureGroup& group : std::span(groups).first(std::min(groups.size(), kMostNamed))) {
    parts.push_back(groups.size() == 1 ? described(group.failure)
                                       : fmt::format("{} ({})", described(group.failure), format_count(group.tasks)));
    finding.add(described(group.failure), group.tasks);
    const FailureKind kind = group.failure.kind;
    for (Advice& advice : kind == FailureKind::out_of_memory ? advice_on_memory(inspection.settings())
                                                             : std::vector<Advice>{advice_for(kind)}) {
      if (std::ranges::find(finding.advice, advice.text, &Advice::text) == finding.advice.end())
        finding.advice.push_back(std::move(advice));
    }
  }
  finding.summary = fmt::format("{}: {}", lead, listed(parts));
  const bool lost_executors = std::ranges::any_of(
      groups, [](const FailureGroup& group) { return group.failure.kind == FailureKind::executor_lost; });
  if (lost_executors) blame_dying_hosts(finding, inspection.run());
  finding.impact.much_data |= is_exhaustion(groups.front().failure);
}

// The stages before this one that Spark ran again, after this one had begun, to replace lost shuffle files.
void drop_recomputation(const Query& query, const Stage& stage, Candidate& finding) {
  std::set<int32_t> ancestors(stage.parent_ids.begin(), stage.parent_ids.end());
  std::vector<const Stage*> latest_first;
  latest_first.reserve(query.stages.size());
  for (const auto& each : query.stages) latest_first.push_back(each.get());
  std::ranges::sort(latest_first, std::greater(), &Stage::id);
  for (const Stage* earlier : latest_first) {
    if (!ancestors.contains(earlier->id)) continue;
    ancestors.insert(earlier->parent_ids.begin(), earlier->parent_ids.end());
    for (const StageAttempt& attempt : earlier->attempts) {
      if (attempt.submitted_at > stage.attempts.front().submitted_at)
        finding.fix_stage({*earlier, attempt}).work_left = 0;
    }
  }
}

// The stage would have run once, each task at its first try, on the cores that it began with.
void undo_failures(Inspection& inspection, StageRef ref, Candidate& finding) {
  StageFix fix{ref.stage.id, ref.attempt.number};
  for (const Task& task : ref.attempt.tasks) {
    if (task.outcome == TaskOutcome::failed) fix.at_first_try.push_back(task.index);
  }
  for (const StageAttempt& attempt : std::span(ref.stage.attempts).first(ref.stage.attempts.size() - 1)) {
    finding.fix_stage({ref.stage, attempt}).work_left = 0;
    if (ref.attempt.planned_tasks < ref.stage.partitions) fix.tasks = ref.stage.partitions;
  }
  if (fix.tasks > 0)
    fix.added_ms = task_time_ms(ref.attempt) / std::ssize(ref.attempt.tasks) * (fix.tasks - ref.attempt.planned_tasks);
  const Timestamp began_at = ref.stage.attempts.front().submitted_at;
  fix.least_cores = std::llround(mean_cores(inspection.run(), {began_at, began_at}));
  finding.fix.stages.push_back(std::move(fix));
  if (ref.stage.attempts.size() > 1) drop_recomputation(inspection.query(), ref.stage, finding);
}

void report_stage(Inspection& inspection, StageRef ref, const std::vector<FailureGroup>& groups) {
  int64_t tasks = 0;
  int64_t own_fault = 0;
  int64_t wasted_ms = 0;
  for (const FailureGroup& group : groups) {
    tasks += group.tasks;
    own_fault += group.failure.kind == FailureKind::preempted || group.failure.kind == FailureKind::output_lost
                     ? 0
                     : group.tasks;
    wasted_ms += group.wasted_ms;
  }
  Candidate& finding = inspection.report(ref);
  undo_failures(inspection, ref, finding);
  finding.impact = {.much_data = inspection.reaches(own_fault, kWarningTasks),
                    .failed_query = inspection.query().status == Status::failed &&
                                    ref.attempt.status == Status::failed && !ref.attempt.cancelled};
  finding.is_failure = finding.impact.failed_query;
  finding.add("failed_attempts", tasks);
  finding.add("wasted_task_ms", wasted_ms);
  describe(
      inspection, finding,
      fmt::format("{} failed in stage {} ({}){}", counted(tasks, "task attempt"), ref.stage.id,
                  counted(ref.stage.partitions, "task"), finding.impact.failed_query ? ", which failed the query" : ""),
      groups);
}

// An executor that dies between tasks fails none, yet takes its shuffle files and its cache with it.
void report_lost_executors(Inspection& inspection) {
  const Query& query = inspection.query();
  const Run& run = inspection.run();
  std::vector<FailureGroup> groups;
  int64_t lost = 0;
  for (auto loss = run.lost_executors.rbegin(); loss != run.lost_executors.rend() && loss->time >= query.started_at;
       ++loss) {
    if (loss->failure.kind == FailureKind::preempted) continue;
    add_failures(groups, {.failure = loss->failure, .tasks = 1});
    ++lost;
  }
  if (lost == 0) return;
  std::ranges::sort(groups, {}, [](const FailureGroup& group) { return group.failure.kind; });
  describe(inspection, inspection.report(), fmt::format("Lost {} while it ran", counted(lost, "executor")), groups);
}

void check(Inspection& inspection) {
  bool reported = false;
  for (const StageRef& ref : inspection.stages()) {
    const std::vector<FailureGroup> groups = failures_of(ref.stage);
    if (!groups.empty() && &ref.attempt == &ref.stage.attempts.back()) report_stage(inspection, ref, groups);
    reported |= !groups.empty();
  }
  if (!reported && inspection.is_final() && !inspection.stages().empty()) report_lost_executors(inspection);
}

constexpr auto kEffectOf = std::to_array<CauseRule>({
    {"", "skew", "", CauseRule::Relation::same_stage},
    {"", "straggler", "retry", CauseRule::Relation::same_stage},
    {"", "straggler", "unknown", CauseRule::Relation::same_stage},
});

DependsOn depends_on(const Finding& /*finding*/, bool query_failed) {
  return query_failed ? DependsOn::nothing : DependsOn::chance;
}

}  // namespace

extern const Detector kDetector{
    .kind = "task_failures",
    .name = "Task failures",
    .title = "Tasks failed, or executors were lost",
    .checks =
        R"(Any task attempt fails, or an executor dies during a query. It is a warning if memory or disk ran out, or
if `warning_tasks` attempts failed in one stage. It is critical if the query failed as a result.)",
    .details =
        R"(Killed speculative copies, and executors released for being idle, do not count. Attempts on preempted
executors do not count towards a warning, and failures in a job that was then cancelled are not critical.

Failures are grouped by cause, with out-of-memory first. A host is named if far more executors crashed on it than
chance would explain. The finding names an exception's class, but never its message.)",
    .hurts =
        R"(The work is done again, and so is a lost executor's shuffle output. By default, four failures of one task
fail the query.)",
    .fix =
        R"(Depending on the cause, use more partitions or memory, more disk or steadier capacity, or handle the
error within the task.)",
    .before = R"(A dropped connection fails the task, which starts over.)",
    .after = R"(The task retries the call itself.)",
    .thresholds = kThresholds,
    .check = check,
    .effect_of = kEffectOf,
    .never_intended = true,
    .depends_on = depends_on};

}  // namespace sparkwatch::kinds::task_failures
