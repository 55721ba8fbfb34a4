#include <algorithm>
#include <array>

#include "detectors/tasks/silent_stage.hpp"
#include "detectors/tasks/slow_hosts.hpp"
#include "detectors/tasks/slow_tasks.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::straggler {
namespace {

void advise_speculation(Candidate& finding, const SparkSettings& settings, std::string_view purpose) {
  if (settings.is_local() || settings.is_on(spark::kSpeculation)) return;
  finding.advice.push_back(advise_setting("if the job's writes are safe to repeat,",
                                          {settings.propose(spark::kSpeculation, 1)}, fmt::format(" {}", purpose)));
}

// `hosts` has the worst first.
template <typename Host>
void blame_hosts(Candidate& finding, const Run& run, const SparkSettings& settings, const std::vector<Host>& hosts) {
  constexpr size_t kMostNamed = 5;
  finding.cause = "slow_executor";
  hosts.front().machine.name_in(finding.subjects, run);
  std::vector<std::string> names;
  for (const Host& host : std::span(hosts).first(std::min(hosts.size(), kMostNamed)))
    names.push_back(host.machine.name(run));
  if (hosts.size() > kMostNamed) names.push_back(fmt::format("{} more", hosts.size() - kMostNamed));
  if (hosts.size() > 1)
    finding.notes.push_back(fmt::format("also slow, and part of the cost: {}", listed(std::span(names).subspan(1))));
  finding.advice.emplace_back(
      fmt::format("check {} for a busy or throttled CPU, a failing disk or a slow link, and drain it if it stays slow",
                  names.front()));
  advise_speculation(finding, settings, "so that its tasks are run again elsewhere");
}

class Report {
 public:
  Report(Inspection& inspection, const SlowGroup& group)
      : inspection_(inspection),
        group_(group),
        task_(group.worst().task),
        settings_(inspection.settings()),
        user_code_(find_user_code()),
        finding_(report_slow_tasks(inspection, group, node_to_blame())) {}

  void write() {
    const std::string who =
        group_.tasks.size() == 1 ? "One task" : fmt::format("The worst of {} slow tasks", group_.tasks.size());
    const std::string where = finding_.node.empty() ? "" : fmt::format(" ({})", finding_.node);
    const std::string reason = explain();
    finding_.summary = fmt::format("{} in stage {}{} took {} against a median of {}{}", who, group_.ref.stage.id, where,
                                   format_duration(time_of(task_)), format_duration(group_.typical.ms), reason);
  }

 private:
  [[nodiscard]] std::vector<NodeIndex> operators() const {
    std::vector<NodeIndex> nodes = operators_of(inspection_.plan(), group_.ref.stage);
    if (group_.branch != kNoNode) {
      std::erase_if(nodes, [&](NodeIndex node) {
        return !is_below(inspection_.plan(), node, group_.branch) && !is_below(inspection_.plan(), group_.branch, node);
      });
    }
    return nodes;
  }

  [[nodiscard]] NodeIndex find_user_code() const {
    const std::vector<NodeIndex> nodes = operators();
    // The lowest, since the operators above it mention its result.
    const auto found = std::find_if(nodes.rbegin(), nodes.rend(),
                                    [&](NodeIndex node) { return runs_user_code(inspection_.plan()[node]); });
    return found == nodes.rend() ? kNoNode : *found;
  }

  // A stage's time cannot be split among its operators, so unless one is suspect, name the one that it starts from.
  [[nodiscard]] NodeIndex node_to_blame() const {
    const std::vector<NodeIndex> shuffles = shuffles_read_by(inspection_.plan(), group_.ref.stage);
    if (group_.worst().why == Slowness::fetch_wait && !shuffles.empty()) return shuffles.front();
    if (group_.worst().why == Slowness::unexplained && user_code_ != kNoNode) return user_code_;
    const std::vector<NodeIndex> nodes = operators();
    return nodes.empty() ? kNoNode : nodes.back();
  }

  void advise(std::string advice) { finding_.advice.emplace_back(std::move(advice)); }

  // Sets the cause and the advice, and returns the end of the summary.
  std::string explain() {
    switch (group_.worst().why) {
      case Slowness::gc:
        return explain_gc();
      case Slowness::fetch_wait:
        return explain_fetch_wait();
      case Slowness::executor:
        return explain_executor();
      case Slowness::recovered_executor:
        return explain_recovered_executor();
      case Slowness::retry:
        return explain_retry();
      case Slowness::transient:
        return explain_transient();
      case Slowness::unfinished:
        return explain_unfinished();
      default:
        return explain_the_rest();
    }
  }

  std::string explain_gc() {
    finding_.cause = "gc";

    advise(
        "look for what fills the heap in this stage: cached data, a large broadcast, large objects or calls to "
        "`System.gc()` in a UDF");
    finding_.advice.push_back(advise_more_memory("give the JVM more room:", settings_, settings_.task_heap(), 2,
                                                 ", or run fewer tasks on each executor"));
    return fmt::format(", and spent {} of it in garbage collection", format_duration(task_.gc_ms));
  }

  std::string explain_fetch_wait() {
    finding_.cause = "fetch_wait";
    finding_.notes.emplace_back("the log does not say which host the blocks were coming from");
    advise(
        "check the hosts that ran the previous stage, and their shuffle service, for a pause, a busy disk or a full "
        "network link at that time");
    return fmt::format(", and spent {} of it waiting for shuffle blocks", format_duration(task_.fetch_wait_ms));
  }

  std::string explain_executor() {
    const HostSpeed& worst = group_.slow_hosts.front();
    blame_hosts(finding_, inspection_.run(), settings_, group_.slow_hosts);
    finding_.add("slowdown", worst.slowdown);
    return fmt::format(": {} takes {} as long as the others on as much data", worst.machine.name(inspection_.run()),
                       format_ratio(worst.slowdown));
  }

  std::string explain_recovered_executor() {
    finding_.cause = "transient";
    finding_.add("slowdown", group_.slow_hosts.front().slowdown);
    advise("look for a cold disk cache or another busy process on that host at the time; it need not be drained");
    advise_speculation(finding_, settings_, "so that its tasks are run again elsewhere");
    return ": its executor was slow for a while, and kept up in the later stages";
  }

  std::string explain_retry() {
    finding_.cause = "retry";
    finding_.add("retry_ms", time_of(*group_.worst().twin));
    advise(
        "find the failed attempt's error on the stage's page; if it waited on another system, give that call a short "
        "timeout and retry it within the task");
    return fmt::format(" and then failed; its retry took {}", format_duration(time_of(*group_.worst().twin)));
  }

  std::string explain_transient() {
    finding_.cause = "transient";
    finding_.add("speculative_copy_ms", time_of(*group_.worst().twin));
    finding_.notes.emplace_back("the data is not at fault, and the executor was not slow on its other tasks");
    advise(
        "look for a call without a timeout in this stage, or a pause of that executor's host; speculation already "
        "limits the harm");
    return fmt::format(", until a speculative copy did the same work in {}",
                       format_duration(time_of(*group_.worst().twin)));
  }

  std::string explain_unfinished() {
    finding_.cause = "unknown";
    finding_.notes.emplace_back(
        "a task that is killed or lost does not say how much it read, but one that runs so far past the rest most "
        "often holds a hot key");
    advise(
        "count rows by the key that this stage's input is shuffled on, and if one value stands out, see `sparkwatch "
        "explain skew`");
    return finding_.impact.failed_query ? ", and ran out of memory"
                                        : ", and had not finished when the query failed or was cancelled";
  }

  std::string explain_the_rest() {
    const bool knows_input = group_.typical.rows > 0 || group_.typical.bytes > 0;
    const bool busy = 2 * int64_t{task_.cpu_ms} >= task_.run_ms;
    const bool is_user_code = user_code_ != kNoNode || !inspection_.query().id;
    if (task_.volume.disk_spill_bytes > 0)
      finding_.notes.push_back(fmt::format("it spilled {} to disk", format_bytes(task_.volume.disk_spill_bytes)));
    const bool executor_kept_up = group_.worst().executor_kept_up;
    if (knows_input && executor_kept_up && (busy || is_user_code)) {
      finding_.cause = "compute";
      advise(fmt::format(
          "profile {} on the rows of partition {}; if costly rows lie together, spread them with a `repartition` "
          "before this step",
          is_user_code ? "the user code" : "this stage's expressions, such as regular expressions and JSON parsing,",
          task_.partition));
      return " on similar input: some of its rows cost far more to process";
    }
    finding_.cause = "unknown";
    finding_.notes.push_back(
        fmt::format("it used {} of CPU; garbage collection and shuffle waits do not explain the rest{}",
                    format_duration(task_.cpu_ms), knows_input ? "" : ", and the log does not say how much it read"));
    if (!executor_kept_up)
      finding_.notes.emplace_back("its executor ran too few tasks to tell a slow host from costly rows");
    advise(
        fmt::format("see what the task of partition {} was doing in its executor's log; a slow read or write of "
                    "storage looks like this",
                    task_.partition));
    advise_speculation(finding_, settings_, "so that a stalled task is run again");
    return ", and the log does not say why";
  }

  Inspection& inspection_;
  const SlowGroup& group_;
  const Task& task_;
  SparkSettings settings_;
  NodeIndex user_code_;
  Candidate& finding_;
};

// A hiccup in a long stage is noise.
bool is_worth_reporting(const SlowGroup& group) {
  return 20 * group.worst().overrun_ms >= wall_ms(group.ref.attempt) || group.tasks.size() > 1 ||
         group.worst().overrun_ms >= kMinuteMs;
}

void check(Inspection& inspection) {
  for (const SlowGroup& group : inspection.slow_groups()) {
    if (!group.is_skew() && is_worth_reporting(group)) Report(inspection, group).write();
  }
}

class HostCheck : public RunCheck {
 public:
  void watch_query(Inspection& inspection) override { history_.add_query(inspection); }

  void conclude(RunInspection& inspection) override {
    const std::vector<SlowHost> hosts = history_.slow_hosts(inspection);
    const auto is_reported = [](const SlowHost& host) { return host.reported_stages == host.stages; };
    const auto is_news = [&](const SlowHost& host) { return host.stages > 1 || !is_reported(host); };
    if (std::ranges::none_of(hosts, is_news)) return;
    const Run& run = inspection.run();
    const SlowHost& worst = hosts.front();
    const std::string name = worst.machine.name(run);
    Candidate& finding = inspection.report("slow_executor", name);
    for (const SlowHost& host : hosts) {
      for (int32_t executor = 0; executor < std::ssize(run.executors); ++executor) {
        if (host.machine.includes(run, executor))
          finding.fix.faster_executors.emplace_back(executor, 1 / host.slowdown());
      }
    }
    finding.repeats_query_fixes = std::ranges::all_of(hosts, is_reported);
    finding.stage_ids = {worst.worst_stage};
    finding.stage_attempt = worst.worst_attempt;
    finding.occurrences = worst.stages;
    finding.summary =
        fmt::format("Tasks of {} took {} as long as others with as much data, in {} of {}", name,
                    format_ratio(worst.slowdown()), worst.stages, counted(history_.compared_stages(), "stage"));
    blame_hosts(finding, run, inspection.settings(), hosts);
    if (worst.reported_stages > 0) {
      finding.notes.emplace_back("the cost includes that of its findings in single stages");
      finding.impact.ceiling = Severity::warning;  // those have told of it, and a higher severity would tell again
    }
    finding.add("executor", run.executors[worst.machine.executor].id);
    finding.add("host", run.executors[worst.machine.executor].host);
    finding.add("slowdown", worst.slowdown());
    finding.add("slow_tasks", worst.tasks);
    finding.add("excess_executor_ms", worst.excess_ms);
  }

 private:
  HostHistory history_;
};

constexpr std::array kThresholds{&kStragglerTimeRatio, &kStragglerOverrun, &kStragglerWarmUp, &kLongOverrun,
                                 &kHostRatio,          &kSilenceFloor,     &kSilenceFactor,   &kSilenceTasks};

constexpr auto kEffectOf = std::to_array<CauseRule>({
    {"compute", "fanout", "", CauseRule::Relation::same_stage},
    {"gc", "skew", "", CauseRule::Relation::same_stage},
    {"gc", "spill", "", CauseRule::Relation::same_stage},
    {"slow_executor", "straggler", "slow_executor", CauseRule::Relation::same_executor},
});

DependsOn depends_on(const Finding& finding, bool /*query_failed*/) {
  return finding.cause == "compute" || finding.cause == "gc" ? DependsOn::resources : DependsOn::chance;
}

}  // namespace

extern const Detector kDetector{
    .kind = "straggler",
    .name = "Straggler",
    .title = "A task was far slower than others with as much data",
    .checks =
        R"(A task takes at least `time_ratio` times as long as expected for its data, and at least `overrun` longer.
The cause is `gc` (garbage collection), `fetch_wait` (waiting for shuffle blocks), `retry` (a long attempt
failed), `compute` (costly rows), `transient` (a passing stall) or `unknown`. It is `slow_executor` if one
host's or executor's tasks take `host_ratio` times as long as the others' over the run, or twice as long in one
stage.)",
    .details =
        R"(- `gc`, `fetch_wait`: garbage collection, or waiting for shuffle blocks, explains at least half of the
  delay.
- `retry`: an attempt ran for a long time and then failed.
- `transient`: a speculative copy did the same work quickly, or a slow host recovered in the query's later stages.
- `compute`: the task was using its CPU or running user code, and its executor ran other tasks at normal speed. For
  this cause and for `unknown`, the task must be slower than the normal spread of its stage's times would predict.
- `slow_executor`: the difference between hosts is too consistent to be chance. This can be reported in addition to
  another cause.

An executor's first tasks are allowed up to `warm_up` extra. For a task that is late by `long_overrun`, twice the
median is enough, here and for skew. A single slow task is ignored if its delay is under a minute and under 5% of
the stage.

`watch` also reports a stage that is still running. At least `silence_tasks` of its tasks must have ended, and the
log must have been silent for `silence`, and for `silence_factor` times as long as the remaining tasks should need.
That finding is confirmed or withdrawn when the stage ends. It is not raised for lz4, gzip, lzf from Spark 4, or
uploaded logs, where silence is normal.)",
    .hurts =
        R"(A stage lasts as long as its slowest task. Unlike skew, this is not fixed by changing keys or partitions.)",
    .fix =
        R"(Depending on the cause, repair or drain the host, increase the heap, put a timeout on a call, or profile
the UDF. Speculation helps with a slow host and with stalls, but not with costly rows.)",
    .before = R"(Every stage waits for the tasks on one slow host.)",
    .after = R"(The host is drained, or `spark.speculation=true` reruns its tasks elsewhere.)",
    .thresholds = kThresholds,
    .check = check,
    .new_run_check = new_check<HostCheck>,
    .effect_of = kEffectOf,
    .never_intended = true,
    .notifies = true,
    .about_slow_tasks = true,
    .depends_on = depends_on};

}  // namespace sparkwatch::kinds::straggler
