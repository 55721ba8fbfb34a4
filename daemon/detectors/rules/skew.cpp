#include <algorithm>
#include <array>

#include "detectors/advice/skew_advice.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::skew {
namespace {

std::string hot_tasks(const SlowGroup& group) {
  return group.tasks.size() == 1 ? "one task" : fmt::format("the worst of {} hot tasks", group.tasks.size());
}

// "273 MiB against a median of 595 KiB", in whichever of bytes and rows is the more uneven.
std::string amounts(const Task& hot, const Typical& typical) {
  const bool by_bytes = ratio(hot.volume.bytes_in(), typical.bytes) >= ratio(hot.volume.rows_in(), typical.rows);
  const int64_t amount = by_bytes ? hot.volume.bytes_in() : hot.volume.rows_in();
  const int64_t usual = by_bytes ? typical.bytes : typical.rows;
  const std::string read = by_bytes ? format_bytes(amount) : counted(amount, "row");
  if (typical.alone) return fmt::format("all {} while the other {} got nothing", read, counted(typical.peers, "task"));
  return fmt::format("{}, {} the median of {}", read, format_ratio(ratio(amount, usual)),
                     by_bytes ? format_bytes(usual) : format_count(usual));
}

// Spark 4.1 reports next to no bytes for Parquet, so then the task's share of the rows stands in.
int64_t file_bytes_of(const Task& task, const StageAttempt& attempt, int64_t stage_file_bytes) {
  if (task.volume.input_bytes >= task.volume.input_rows / 8) return task.volume.input_bytes;
  return static_cast<int64_t>(static_cast<double>(stage_file_bytes) *
                              ratio(task.volume.input_rows, attempt.volume.input_rows));
}

// AQE and scans pack data up to a size. Where the peers are few, or the large tasks many, tasks of that size are the
// normal ones and the rest are remainders.
bool is_only_a_full_task(Inspection& inspection, const SlowGroup& group, const SkewOrigin& origin) {
  constexpr int64_t kFew = 2;
  const int64_t hot_tasks = std::ssize(group.tasks);
  if (group.typical.peers > kFew && (hot_tasks <= kFew || 20 * hot_tasks < group.typical.peers)) return false;
  const SparkSettings settings = inspection.settings();
  const StageAttempt& attempt = group.ref.attempt;
  const Task& hot = group.worst().task;
  const int64_t cores = std::max(attempt.cores, 1);
  if (origin.cause == "input_files" && !origin.inherited) {
    const std::optional<int64_t> listed =
        origin.node == kNoNode ? std::nullopt : inspection.plan()[origin.node].total(Meaning::file_bytes_read);
    const int64_t total = listed.value_or(attempt.volume.input_bytes);
    const int64_t split = std::min(settings[spark::kFileSplitSize], std::max(total / cores, 4 * kMiB));
    return file_bytes_of(hot, attempt, total) <= split + split / 4;
  }
  if (origin.shuffle == kNoNode || !reading_of(inspection.plan(), origin.shuffle).coalesced) return false;
  const int64_t parallelism = settings.is_on(spark::kParallelismFirst) ? cores : 1;
  const int64_t target =
      std::max(std::min(settings[spark::kAdvisorySize], attempt.volume.shuffle_read_bytes / parallelism),
               settings[spark::kLeastCoalescedSize]);
  // AQE packs by bytes, and a hot key's rows compress to few.
  const bool is_dense = ratio(hot.volume.rows_in(), group.typical.rows) >=
                        inspection.limit(kSkewDataRatio) * ratio(hot.volume.bytes_in(), group.typical.bytes);
  return hot.volume.bytes_in() <= target + target / 4 && (!is_dense || group.typical.peers <= kFew);
}

void report_uneven_input(Inspection& inspection, const SlowGroup& group) {
  const SkewOrigin origin = find_skew_origin(inspection, group);
  if (is_only_a_full_task(inspection, group, origin)) return;
  const Task& hot = group.worst().task;
  Candidate& finding = report_slow_tasks(inspection, group, origin.node);
  finding.cause = origin.cause;
  const std::vector<std::string> keys = inspection.names().in(origin.keys);
  finding.subjects.columns = keys;
  finding.name_table(origin.table);
  std::string what = finding.node.empty() ? fmt::format("Stage {}", group.ref.stage.id) : finding.node;
  if (!keys.empty()) what += " on " + named(keys, "");
  if (keys.empty() && !origin.table.empty()) what += " of " + named(origin.table, "");
  finding.summary = fmt::format("{} is skewed: {} read {}", what, hot_tasks(group), amounts(hot, group.typical));

  std::string place = fmt::format("the hot partition is {} of {} in stage {}", hot.partition,
                                  group.ref.stage.partitions, group.ref.stage.id);
  if (origin.side) place += fmt::format(", on the join's {} side", name_of(*origin.side));
  if (!keys.empty() && !origin.table.empty()) place += ", from " + named(origin.table, "");
  finding.notes.insert(finding.notes.begin(), std::move(place));
  if (origin.inherited)
    finding.notes.emplace_back("AQE read the shuffle locally, so these tasks are as uneven as the earlier stage's");
  if (!origin.keys.empty()) finding.add_keys(origin.keys);
  if (!origin.table.empty()) finding.add("table", origin.table);
  if (origin.side) finding.add("side", name_of(*origin.side));
  if (!hot.succeeded()) finding.notes.emplace_back("that task never finished, and this is what it had read by then");
  advise_on_skew(inspection, group, origin, finding);
}

void report_amplification(Inspection& inspection, const SlowGroup& group) {
  const SlowTask& hot = group.worst();
  const Join join = read_join(inspection.plan()[hot.join]);
  Candidate& finding = report_slow_tasks(inspection, group, hot.join);
  finding.subjects.columns = inspection.names().in(join.left_keys);
  const std::string keys = named(finding.subjects.columns, "its key");
  finding.cause = "join_amplification";
  finding.summary =
      fmt::format("{} on {} is skewed: {} gave {}, {} the median of {}, from {}", finding.node, keys, hot_tasks(group),
                  counted(hot.join_rows, "row"), format_ratio(ratio(hot.join_rows, hot.typical_join_rows)),
                  format_count(hot.typical_join_rows), counted(hot.task.volume.rows_in(), "input row"));
  finding.notes.push_back(
      fmt::format("partition {} of stage {} holds a value that repeats on both sides; AQE sees only input "
                  "bytes, so it did not split it",
                  hot.task.partition, group.ref.stage.id));
  finding.add_keys(join.left_keys);
  finding.add("task_rows_out", hot.join_rows);
  finding.add("median_rows_out", hot.typical_join_rows);
  finding.advice.emplace_back(fmt::format(
      "count rows by {} on each side to find the repeated value; if its pairs are not meant to be in the result, "
      "filter it out before the join, or deduplicate or aggregate one side first",
      keys));
}

void check(Inspection& inspection) {
  for (const SlowGroup& group : inspection.slow_groups()) {
    if (group.worst().why == Slowness::data) report_uneven_input(inspection, group);
    if (group.worst().why == Slowness::join_output) report_amplification(inspection, group);
  }
}

constexpr std::array kThresholds{&kSkewDataRatio, &kSkewTimeRatio, &kSkewOverrun, &kSkewBytes, &kSkewRows};

constexpr auto kEffectOf = std::to_array<CauseRule>({
    {"", "skew", "join_amplification", CauseRule::Relation::above},
    {"input_files", "skew", "", CauseRule::Relation::reads_its_cache},
    {"join_key", "fanout", "", CauseRule::Relation::same_node},
    {"input_files", "fanout", "", CauseRule::Relation::same_stage},
});

}  // namespace

extern const Detector kDetector{
    .kind = "skew",
    .name = "Skew",
    .title = "One task had far more data than the others, and held up its stage",
    .checks =
        R"(A task reads at least `data_ratio` times the bytes or rows of its stage's median task, takes at least
`time_ratio` times as long, and runs at least `overrun` longer. The cause says where the data came from:
`join_key`, `aggregation_key`, `window_key`, `repartition_key` or `input_files`. With `join_amplification`, the
input was even but a join multiplied one task's rows.)",
    .details =
        R"(A task that read less than both `bytes` and `rows` must be as late as a straggler. The median leaves out
tasks that had no data, and each input of a Union has its own. In a stage of two or three tasks, or of many large
ones, a task is not skewed if it has the size that AQE or the scan aimed for.

A hot key compresses well, so shuffle bytes understate it. Where a stage's larger tasks are clearly its slower ones,
task time is also used to estimate each task's data.

The cost is what evening out all the large tasks would save, including those below the thresholds. An uneven cache
is reported as an effect of the skew that filled it.)",
    .hurts =
        R"(A stage lasts as long as its slowest task, so the other cores wait, and adding more does not help. The
large task is also the one that spills or runs out of memory.)",
    .fix =
        R"(The log names the key's columns but never its values, so first count rows by that key to find the hot
value. For a join, the finding says why AQE did not split the partition, and which settings would let it.

Otherwise broadcast the small side, or salt the key with a hash of other columns. Never salt with a random number,
which can lose or repeat rows when a task is retried. Salting repeats the other side's rows, which changes the result
of some outer, semi and anti joins, so follow the rewrite that the finding gives. For a window, split the rows into
ranges or use GROUP BY, because adding a column to PARTITION BY changes the result.)",
    .before = R"(`parcels.join(merchants, "merchant_id")`, where one merchant has most parcels.)",
    .after = R"(`parcels.join(broadcast(merchants), "merchant_id")`)",
    .thresholds = kThresholds,
    .check = check,
    .effect_of = kEffectOf,
    .never_intended = true,
    .notifies = true,
    .about_slow_tasks = true,
    .depends_on = always<DependsOn::timing>};

}  // namespace sparkwatch::kinds::skew
