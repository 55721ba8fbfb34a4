#include <algorithm>
#include <array>
#include <cmath>

#include "detectors/advice/partition_advice.hpp"
#include "detectors/tasks/slow_tasks.hpp"
#include "plan/fallbacks.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::spill {
namespace {

using enum Threshold::Type;
constexpr Threshold kDiskBytes{"disk_bytes", size, 128 * kMiB, "Spill to disk from which a stage can be a warning."};
constexpr Threshold kInputShare{"input_share", share, 0.2,
                                "The spill must also be this share of the data that the stage read or shuffled."};
constexpr std::array kThresholds{&kDiskBytes, &kInputShare};

// To write it and to read it back, serialised and compressed, on a disk that other tasks share.
constexpr int64_t kSpillBytesPerSecond = 50 * kMiB;

// Native engines give only the size on disk.
int64_t spill_size(const TaskVolume& volume) {
  return volume.memory_spill_bytes > 0 ? volume.memory_spill_bytes : volume.disk_spill_bytes;
}

struct Spillers {
  int64_t tasks = 0;
  int64_t hot_tasks = 0;
  TaskVolume of_hot_tasks;
  const Task* worst = nullptr;
};

Spillers find_spillers(const Inspection& inspection, const StageAttempt& attempt) {
  const Typical typical = typical_of(successes_of(attempt));
  Spillers spillers;
  for (const Task& task : attempt.tasks) {
    if (spill_size(task.volume) == 0) continue;
    ++spillers.tasks;
    if (spillers.worst == nullptr || spill_size(task.volume) > spill_size(spillers.worst->volume))
      spillers.worst = &task;
    if (typical.peers > 0 && typical.data_ratio(task) >= inspection.limit(kSkewDataRatio)) {
      ++spillers.hot_tasks;
      spillers.of_hot_tasks += task.volume;
    }
  }
  return spillers;
}

// Spill while a shuffle is written has no metric of its own, so it is what the operators leave unexplained.
NodeIndex find_operator(const Plan& plan, StageRef ref) {
  const std::vector<NodeIndex> operators = operators_of(plan, ref.stage);
  const auto spilled = [&](NodeIndex node) { return own_spill_bytes(plan[node]).value_or(0); };
  const auto most = std::ranges::max_element(operators, {}, spilled);
  const NodeIndex shuffle = shuffle_written_by(plan, ref.stage);
  int64_t explained = 0;
  for (const NodeIndex node : operators) explained = saturating_add(explained, spilled(node));
  if (explained > 0 && (shuffle == kNoNode || explained >= spill_size(ref.attempt.volume) / 2)) return *most;
  // Before they had the metric, these could spill too; so can the sort that a write adds.
  const auto suspect = std::ranges::find_if(operators, [&](NodeIndex node) {
    return (plan[node].role == Role::window && plan[node].metric(Meaning::memory_spill) == nullptr &&
            plan[node].metric(Meaning::disk_spill) == nullptr) ||
           plan[node].role == Role::write;
  });
  return suspect != operators.end() ? *suspect : shuffle;
}

// How many times the memory that it had the worst task would need, with some to spare.
double overflow_of(const Plan& plan, StageRef ref, NodeIndex node, const Task& worst) {
  constexpr double kHeadroom = 1.5;
  const int64_t held = node == kNoNode ? 0 : value_in(plan[node], Meaning::peak_memory, ref.stage, worst);
  return held == 0 ? 2 : std::clamp(kHeadroom * (1 + ratio(spill_size(worst.volume), held)), 2.0, 64.0);
}

// Enough tasks for each to hold about 128 MB, and for the worst of them to fit.
int64_t partitions_needed(Inspection& inspection, StageRef ref, double overflow) {
  const int64_t bytes = std::max(uncompressed_input(inspection, ref), spill_size(ref.attempt.volume));
  return std::max(bytes / kGoodPartitionBytes + 1, static_cast<int64_t>(std::ceil(ref.stage.partitions * overflow)));
}

// A change to every task is out of proportion to a spill that is small against the data, or small and rare.
bool is_slight(const Inspection& inspection, StageRef ref, const Spillers& spillers, const TaskVolume& affected) {
  constexpr int64_t kOneIn = 20;
  const TaskVolume& volume = ref.attempt.volume;
  return std::max(volume.memory_spill_bytes, volume.disk_spill_bytes) < affected.bytes_in() / kOneIn ||
         (spillers.tasks < std::ssize(ref.attempt.tasks) / kOneIn &&
          !inspection.reaches(volume.disk_spill_bytes, kDiskBytes));
}

void remove_spill(StageRef ref, bool is_in_few_tasks, Candidate& finding) {
  constexpr double kMostOfATask = 0.5;
  const auto spill_ms = [](const TaskVolume& volume) {
    return kSecondMs * ratio(volume.disk_spill_bytes, kSpillBytesPerSecond);
  };
  if (!is_in_few_tasks) return finding.remove_work(ref, spill_ms(ref.attempt.volume), kMostOfATask);
  StageFix& fix = finding.fix_stage(ref);
  for (const Task& task : ref.attempt.tasks) {
    if (task.volume.disk_spill_bytes == 0) continue;
    fix.shortened.emplace_back(task.index,
                               1 - std::min(spill_ms(task.volume) / std::max(task.duration_ms, 1), kMostOfATask));
  }
}

std::string spill_text(const TaskVolume& volume) {
  const std::string memory = format_bytes(volume.memory_spill_bytes);
  if (volume.disk_spill_bytes == 0) return fmt::format("spilled {}, none of it to disk", memory);
  return fmt::format("spilled {} to disk{}", format_bytes(volume.disk_spill_bytes),
                     volume.memory_spill_bytes > 0 ? fmt::format(" ({} in memory)", memory) : "");
}

void advise_on_memory(Inspection& inspection, StageRef ref, NodeIndex node, double overflow, Candidate& finding) {
  constexpr double kMostGrowth = 6;  // beyond this, more memory is no advice that anyone would take
  const SparkSettings settings = inspection.settings();
  const Plan& plan = inspection.plan();
  const bool is_own = node != kNoNode && plan[node].role != Role::shuffle;
  const Engine* engine = is_own ? engine_of(plan[node]) : engine_in(plan, ref.stage);
  if (engine != nullptr && !engine->memory_advice.empty() &&
      !(engine->uses_off_heap && settings.is_on(spark::kOffHeap))) {
    finding.advice.emplace_back(fmt::format("or {}", engine->memory_advice));
  } else if (ref.attempt.volume.disk_spill_bytes > 0 && overflow <= kMostGrowth) {
    // What never reaches the disk left a GPU's memory, and not the heap.
    finding.advice.push_back(advise_more_memory("or give each task more memory:", settings, settings.execution_memory(),
                                                static_cast<int64_t>(std::ceil(overflow))));
  }
}

void report(Inspection& inspection, StageRef ref) {
  const TaskVolume& volume = ref.attempt.volume;
  const Spillers spillers = find_spillers(inspection, ref.attempt);
  const NodeIndex node = find_operator(inspection.plan(), ref);
  const bool is_skew = spillers.hot_tasks > 0 && spill_size(spillers.of_hot_tasks) >= spill_size(volume) / 2;

  Candidate& finding = inspection.report(ref, node);
  finding.cause = is_skew ? "skew" : "undersized_partitions";
  const TaskVolume& affected = is_skew ? spillers.of_hot_tasks : volume;
  remove_spill(ref, is_skew, finding);
  finding.impact.much_data =
      inspection.reaches(volume.disk_spill_bytes, kDiskBytes) && inspection.is_major(ref) &&
      ratio(volume.disk_spill_bytes, std::max(affected.bytes_in(), affected.shuffle_write_bytes)) >=
          inspection.limit(kInputShare);

  const bool while_writing = node != kNoNode && inspection.plan()[node].role == Role::shuffle;
  const std::string what = node == kNoNode ? "Tasks" : while_writing ? "The shuffle write" : finding.node;
  const std::string spilled = spill_text(volume);
  const char* unit = std::ranges::all_of(ref.attempt.tasks, &Task::succeeded) ? "task" : "task attempt";
  finding.summary = fmt::format("{} in stage {} {}, in {} of {}", what, ref.stage.id, spilled,
                                format_count(spillers.tasks), counted(std::ssize(ref.attempt.tasks), unit));
  finding.caption = spilled;
  finding.add("disk_spill_bytes", volume.disk_spill_bytes);
  finding.add("memory_spill_bytes", volume.memory_spill_bytes);
  finding.add("spilling_tasks", spillers.tasks);
  finding.add("tasks", ref.attempt.tasks.size());
  finding.add("stage_bytes_read", volume.bytes_in());
  const double overflow = overflow_of(inspection.plan(), ref, node, *spillers.worst);
  const bool slight = is_slight(inspection, ref, spillers, affected);
  if (is_skew) {
    finding.notes.push_back(
        fmt::format("the spill is in {} with far more data than the median, so more partitions would not help",
                    counted(spillers.hot_tasks, "task")));
    finding.advice.emplace_back("even out the key or the files that this stage's tasks are split by");
  } else if (slight) {
    finding.advice.emplace_back("leave it unless it grows: so little spill is not worth more partitions or memory");
  } else {
    const int64_t wanted = partitions_needed(inspection, ref, overflow);
    finding.notes.push_back(fmt::format("{}: the worst spilled {}",
                                        ref.stage.partitions == 1
                                            ? "one task has all the data"
                                            : "the tasks are of similar size, and too large for their memory",
                                        format_bytes(spill_size(spillers.worst->volume))));
    ask_for_more_partitions(inspection, ref, wanted, finding);
  }
  if (!slight) advise_on_memory(inspection, ref, node, overflow, finding);
  allow_for_missing_events(finding, completeness(ref.attempt));
}

// Some engines count a spill only in their operators. This is the attempt as if its tasks had reported it.
std::optional<StageAttempt> with_operators_spill(const Plan& plan, StageRef ref) {
  std::optional<StageAttempt> attempt;
  for (const NodeIndex node : plan.nodes_in(ref.stage.id)) {
    if (plan[node].is_copy || plan[node].total(Meaning::disk_spill).value_or(0) <= 0) continue;
    if (!attempt) attempt = ref.attempt;
    for (Task& task : attempt->tasks) {
      const int64_t bytes = value_in(plan[node], Meaning::disk_spill, ref.stage, task);
      task.volume.disk_spill_bytes = saturating_add(task.volume.disk_spill_bytes, bytes);
      attempt->volume.disk_spill_bytes = saturating_add(attempt->volume.disk_spill_bytes, bytes);
    }
  }
  return attempt && attempt->volume.disk_spill_bytes > 0 ? attempt : std::nullopt;
}

void check(Inspection& inspection) {
  for (const StageRef& ref : inspection.stages()) {
    if (spill_size(ref.attempt.volume) > 0) {
      report(inspection, ref);
    } else if (inspection.is_final()) {
      if (const auto attempt = with_operators_spill(inspection.plan(), ref)) report(inspection, {ref.stage, *attempt});
    }
  }
}

constexpr auto kEffectOf = std::to_array<CauseRule>({
    {"skew", "skew", "", CauseRule::Relation::same_stage},
    {"", "skew", "join_amplification", CauseRule::Relation::at_or_above},
    {"undersized_partitions", "fanout", "", CauseRule::Relation::at_or_above},
});

}  // namespace

extern const Detector kDetector{
    .kind = "spill",
    .name = "Spill",
    .title = "A stage ran short of memory and wrote data to disk",
    .checks =
        R"(Any spill is reported. In a stage that takes a tenth of its query's time, a spill is always a warning if
it writes at least `disk_bytes` to disk, and at least `input_share` of the data that the stage read or shuffled.
The cause is `skew` if most of the spill is in unusually large tasks, and otherwise `undersized_partitions`,
which means too few partitions.)",
    .details =
        R"(The finding marks the operator that spilled most, or the shuffle write if the operators do not account
for the spill. Spark does not time spills, so the cost assumes that a task spills 50 MB a second.)",
    .hurts = R"(Spilled rows are serialised, written, read back and merged, and they can fill the executors' disks.)",
    .fix =
        R"(Use more partitions. The finding works out how many, at about 128 MB each, or less if the tasks had less
memory. It also names what sets the number: the shuffle partitions, AQE's advisory size, the size of file splits, or
a `repartition` in the code.

More memory helps too, in the pool that the operator uses: the heap, off-heap memory or a GPU's own. If only the
large tasks spill, fix the skew.)",
    .before = R"(`spark.sql.shuffle.partitions=6`, and every task's sort spills.)",
    .after = R"(`spark.sql.shuffle.partitions=24`)",
    .thresholds = kThresholds,
    .check = check,
    .effect_of = kEffectOf,
    .never_intended = true,
    .notifies = true,
    .depends_on = always<DependsOn::resources>};

}  // namespace sparkwatch::kinds::spill
