#include <algorithm>
#include <array>

#include "detectors/advice/partition_advice.hpp"
#include "detectors/tasks/peers.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::tiny_tasks {
namespace {

using enum Threshold::Type;
constexpr Threshold kTasks{"tasks", count, 1000, "Minimum tasks in the stage."};
constexpr Threshold kTime{"median_time", duration, 100, "The median task's time must be below this."};
constexpr Threshold kBytes{"average_size", size, kMiB, "The average task's input must be below this."};
constexpr std::array kThresholds{&kTasks, &kTime, &kBytes};

void check(Inspection& inspection) {
  for (const StageRef& ref : inspection.stages()) {
    const int64_t tasks = std::ssize(ref.attempt.tasks);
    const int64_t cores = std::max(ref.attempt.cores, 1);
    if (!inspection.reaches(tasks, kTasks) || tasks < 5 * cores ||
        inspection.reaches(ref.attempt.volume.bytes_in() / tasks, kBytes))
      continue;
    if (ref.attempt.volume.rows_in() == 0) continue;  // such as the tasks with which Spark lists files
    std::vector<int64_t> run_times;
    std::vector<int64_t> durations;
    for (const Task* task : successes_of(ref.attempt)) {
      run_times.push_back(task->run_ms);
      durations.push_back(task->duration_ms);
    }
    if (run_times.empty()) continue;
    const int64_t median_ms = median(std::move(run_times));
    if (inspection.reaches(median_ms, kTime)) continue;

    const Plan& plan = inspection.plan();
    const std::vector<NodeIndex> shuffles = shuffles_read_by(plan, ref.stage);
    const std::vector<NodeIndex> operators = operators_of(plan, ref.stage);
    Candidate& finding = inspection.report(ref, !shuffles.empty()   ? shuffles.front()
                                                : operators.empty() ? kNoNode
                                                                    : operators.back());
    const int64_t wanted = std::max(uncompressed_input(inspection, ref) / kGoodPartitionBytes + 1, 2 * cores);
    // The quickest task shows what one costs with next to nothing to do.
    finding.remove_work(ref, static_cast<double>(std::ranges::min(durations) * (tasks - wanted)));
    finding.summary = fmt::format("Stage {} ran {} on {}, with a median of {} each", ref.stage.id,
                                  counted(tasks, "task"), counted(cores, "core"), format_duration(median_ms));
    finding.caption = fmt::format("{} for {}", counted(tasks, "task"), counted(ref.attempt.volume.rows_in(), "row"));
    finding.add("tasks", tasks);
    finding.add("median_ms", median_ms);
    finding.add("bytes_read", ref.attempt.volume.bytes_in());
    finding.advice.push_back(advise_on_partitions(inspection, ref, wanted));
    if (shuffles.empty() || inspection.is_stream() || !inspection.run().spark_at_least(3, 0)) continue;
    const SparkSettings settings = inspection.settings();
    std::vector<Proposal> changes;
    if (!is_adaptive(plan, shuffles.front()) && settings.given(spark::kAdaptive) != 1)
      changes.push_back(settings.propose(spark::kAdaptive, 1));
    if (!settings.is_on(spark::kCoalesce)) changes.push_back(settings.propose(spark::kCoalesce, 1));
    if (!changes.empty() && read_shuffle(plan[shuffles.front()]).origin != ShuffleOrigin::repartition_by_number) {
      finding.advice.push_back(advise_setting("or let AQE merge small partitions:", changes));
    }
  }
}

constexpr auto kEffectOf = std::to_array<CauseRule>({
    {"", "small_files", "", CauseRule::Relation::same_stage},
});

}  // namespace

extern const Detector kDetector{
    .kind = "tiny_tasks",
    .name = "Tiny tasks",
    .title = "Thousands of tasks each did almost nothing",
    .checks =
        R"(A stage has at least `tasks` tasks, and at least five for each core. The median task runs for under
`median_time`, and the average task reads under `average_size`.)",
    .hurts =
        R"(Scheduling each task costs more than its work, the driver becomes the bottleneck, and the shuffle is
fetched in tiny blocks.)",
    .fix = R"(Use fewer partitions, or let AQE merge them.)",
    .before = R"(`spark.sql.shuffle.partitions=3000` on little data, with AQE off.)",
    .after = R"(`spark.sql.adaptive.enabled=true`)",
    .thresholds = kThresholds,
    .check = check,
    .effect_of = kEffectOf,
    .depends_on = always<DependsOn::timing>};

}  // namespace sparkwatch::kinds::tiny_tasks
