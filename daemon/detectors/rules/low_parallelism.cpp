#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "detectors/advice/partition_advice.hpp"
#include "detectors/run_inspection.hpp"
#include "detectors/tasks/peers.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::low_parallelism {
namespace {

using enum Threshold::Type;
constexpr Threshold kTaskTime{"task_time", duration, 5 * kSecondMs,
                              "Minimum time of the median task, and minimum saving."};
constexpr Threshold kUnused{"unused_slots", share, 0.25, "Minimum share of task slots that the stage leaves empty."};
constexpr Threshold kSerialQueries{"serial_queries", count, 10,
                                   "Minimum number of small queries that one line of code runs in turn."};
constexpr std::array kThresholds{&kTaskTime, &kUnused, &kSerialQueries};

void advise(Inspection& inspection, StageRef ref, int64_t wanted, Candidate& finding) {
  const Plan& plan = inspection.plan();
  const SparkSettings settings = inspection.settings();
  const Node* source = finding.at == kNoNode ? nullptr : &plan[finding.at];
  const int64_t files = source == nullptr ? 0 : source->total(Meaning::files_read).value_or(0);
  if (ref.attempt.planned_tasks > ref.attempt.cores / ref.attempt.task_cpus) {
    finding.cause = "last_wave";
  } else if (source != nullptr && source->role == Role::shuffle && reading_of(plan, finding.at).coalesced) {
    finding.cause = "coalesced";
    finding.notes.emplace_back(
        "AQE merged the partitions by their size in bytes, which says nothing of what their rows cost");
    finding.advice.push_back(advise_setting("for this query,", {settings.propose(spark::kCoalesce, 0)},
                                            fmt::format(", or `repartition({})` before the costly step", wanted)));
    return;
  } else if (files > 0 && files <= ref.attempt.planned_tasks && coalesce_in(plan, ref.stage) == kNoNode &&
             cannot_be_split(*source)) {
    finding.cause = "unsplittable_input";
    finding.name_table(read_scan(*source).table);
    finding.notes.push_back(
        fmt::format("it read {}, and a compressed or multi-line text file cannot be split", counted(files, "file")));
    finding.advice.emplace_back(fmt::format(
        "`repartition({})` right after the read, or store the input as more files or in a format such as Parquet",
        wanted));
    return;
  } else {
    finding.cause = "few_partitions";
  }
  ask_for_more_partitions(inspection, ref, wanted, finding);
}

void check_stage(Inspection& inspection, StageRef ref) {
  const StageAttempt& attempt = ref.attempt;
  const int64_t slots = attempt.cores / attempt.task_cpus;
  const int64_t tasks = attempt.planned_tasks;
  if (slots < 2 || tasks == 0 || attempt.number > 0 || attempt.status == Status::failed || attempt.cut_off ||
      !inspection.reaches(wall_ms(attempt), kTaskTime))
    return;
  const int64_t waves = (tasks + slots - 1) / slots;
  if (1 - ratio(tasks, waves * slots) < inspection.limit(kUnused) || inspection.has_reported("single_partition", ref))
    return;
  const Typical typical = typical_of(successes_of(attempt));
  // A last wave costs a whole task's time only if the tasks are even. Rows cannot be split.
  const bool ends_in_waves = waves == 1 || 10 * std::abs(wall_ms(attempt) - waves * typical.ms) < 3 * wall_ms(attempt);
  const int64_t rows = attempt.volume.rows_in();
  const int64_t wanted = waves == 1 && rows > 0 ? std::min(slots, rows) : waves * slots;
  if (!inspection.reaches(typical.ms, kTaskTime) || !ends_in_waves || wanted <= tasks) return;
  const Timestamp last_wave_at = attempt.latest_event_at - wall_ms(attempt) + (waves - 1) * typical.ms;
  const double beside = inspection.cores_busy_beside(ref, {last_wave_at, last_wave_at + typical.ms});
  if (1 - ratio(tasks + std::llround(beside) / attempt.task_cpus, waves * slots) < inspection.limit(kUnused)) return;

  const std::vector<NodeIndex> shuffles = shuffles_read_by(inspection.plan(), ref.stage);
  const std::vector<NodeIndex> operators = operators_of(inspection.plan(), ref.stage);
  Candidate& finding = inspection.report(ref, !shuffles.empty()   ? shuffles.front()
                                              : operators.empty() ? kNoNode
                                                                  : operators.back());
  finding.fix_stage(ref).tasks = wanted;
  finding.impact.least_ms = static_cast<int64_t>(inspection.limit(kTaskTime));
  finding.summary = waves == 1 ? fmt::format("Stage {} ran {} on {} for {}", ref.stage.id, counted(tasks, "task"),
                                             counted(slots, "slot"), format_duration(wall_ms(attempt)))
                               : fmt::format("Stage {} ran {} of about {} on {}, so its last wave was only {}",
                                             ref.stage.id, counted(tasks, "task"), format_duration(typical.ms),
                                             counted(slots, "slot"), counted(tasks % slots, "task"));
  finding.caption = fmt::format("{} for {}", counted(tasks, "task"), counted(slots, "slot"));
  finding.add("tasks", tasks);
  finding.add("task_slots", slots);
  finding.add("median_ms", typical.ms);
  finding.add("wanted_tasks", wanted);
  advise(inspection, ref, wanted, finding);
}

void check(Inspection& inspection) {
  if (inspection.is_stream()) return;
  for (const StageRef& ref : inspection.stages()) check_stage(inspection, ref);
}

// The queries that spent most of their time in stages that fill at most a quarter of the slots, with that time.
std::unordered_map<int64_t, int64_t> narrow_queries(const RunOutline& outline) {
  std::unordered_map<int64_t, std::array<int64_t, 2>> times;
  for (const StageOutline& stage : outline.stages()) {
    const int64_t cores = count_of(stage.tasks) * stage.task_cpus;
    times[stage.query_key][4 * cores <= stage.cores.back().usable ? 0 : 1] += stage.ran.ms();
  }
  std::unordered_map<int64_t, int64_t> narrow;
  for (const auto& [key, ms] : times) narrow[key] = ms[0] > ms[1] ? ms[0] : 0;
  return narrow;
}

struct SerialCheck : RunCheck {
  void conclude(RunInspection& inspection) override {
    if (inspection.waits_for_work()) return;
    const std::unordered_map<int64_t, int64_t> narrow = narrow_queries(inspection.outline());
    struct CallSite {
      int64_t queries = 0;
      int64_t ms = 0;
    };
    std::map<std::string_view, CallSite> call_sites;
    std::vector<const QueryOutline*> queries;
    for (const QueryOutline& query : inspection.outline().queries()) {
      if (!narrow.contains(query.key)) continue;
      const Timestamp free_from = queries.empty() ? query.ran.from : queries.back()->ran.to;
      queries.push_back(&query);
      if (narrow.at(query.key) == 0 || free_from > query.ran.from) continue;
      ++call_sites[query.call_site].queries;
      call_sites[query.call_site].ms += query.ran.to - free_from;
    }
    std::erase_if(call_sites,
                  [&](const auto& entry) { return !inspection.reaches(entry.second.queries, kSerialQueries); });
    if (call_sites.empty()) return;

    // Each pass of a loop still runs its own queries in order, so only those from one line of code start together.
    Candidate& finding = inspection.report("serial_jobs");
    std::map<std::string_view, std::vector<int64_t>> series;
    for (const QueryOutline* query : queries) {
      if (narrow.at(query->key) > 0 && call_sites.contains(query->call_site))
        series[query->call_site].push_back(query->key);
    }
    CallSite all;
    for (auto& [call_site, keys] : series) {
      all.queries += std::ssize(keys);
      all.ms += call_sites.at(call_site).ms;
      finding.fix.side_by_side.push_back(std::move(keys));
    }
    const auto& [call_site, worst] =
        *std::ranges::max_element(call_sites, {}, [](const auto& entry) { return entry.second.ms; });
    finding.occurrences = all.queries;
    finding.summary =
        fmt::format("{} small queries ran one after another for {}, each on at most a quarter of the slots",
                    format_count(all.queries), format_duration(all.ms));
    if (!call_site.empty())
      finding.notes.push_back(
          fmt::format("{} of them came from {}", format_count(worst.queries), named(std::string(call_site), "")));
    finding.add("queries", all.queries);
    finding.add("queries_ms", all.ms);
    finding.advice.emplace_back(
        "if no pass of the loop needs an earlier one's result, make them one query that groups or partitions by the "
        "loop's variable, or start them from several threads");
  }
};

constexpr auto kEffectOf = std::to_array<CauseRule>({
    {"", "fanout", "", CauseRule::Relation::at_or_above},
    {"", "spill", "undersized_partitions", CauseRule::Relation::same_stage},
});

}  // namespace

extern const Detector kDetector{
    .kind = "low_parallelism",
    .name = "Low parallelism",
    .title = "There were too few tasks to keep the cores busy",
    .checks =
        R"(A stage's median task takes at least `task_time`, while at least `unused_slots` of the task slots stay
empty. The cause is `few_partitions`, `coalesced` (by AQE), `unsplittable_input` or `last_wave` (a few tasks
left over). With `serial_jobs`, one line of code runs `serial_queries` or more queries one after another, each
on at most a quarter of the slots.)",
    .details =
        R"(Slots that other stages are using do not count as empty, and the fix must save at least `task_time`.
Streams are not checked.)",
    .hurts = R"(The stage takes as long as its tasks do, however many cores are free.)",
    .fix =
        R"(Give the stage as many tasks as there are slots, or a multiple of that. If it must have few tasks, as for
a database that accepts few connections, hold fewer executors meanwhile.)",
    .before = R"(`spark.sql.shuffle.partitions=7` on 32 cores.)",
    .after = R"(`spark.sql.shuffle.partitions=32`)",
    .thresholds = kThresholds,
    .check = check,
    .new_run_check = new_check<SerialCheck>,
    .effect_of = kEffectOf,
    .depends_on = always<DependsOn::resources>};

}  // namespace sparkwatch::kinds::low_parallelism
