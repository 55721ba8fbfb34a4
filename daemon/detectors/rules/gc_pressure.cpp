#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "detectors/inspection.hpp"
#include "detectors/run_inspection.hpp"

namespace sparkwatch::kinds::gc_pressure {
namespace {

constexpr Threshold kShare{"share", Threshold::Type::share, 0.2,
                           "Minimum share of the median task's time in garbage collection."};
constexpr std::array kThresholds{&kShare};

// What a healthy heap spends.
constexpr double kUsualShare = 0.05;

class Check : public RunCheck {
 public:
  void watch_query(Inspection& inspection) override {
    for (const auto& [stage, attempt] : inspection.stages()) {
      Pressed pressed{.stage_id = stage.id, .attempt = attempt.number};
      int64_t tasks_over = 0;
      const double least_share = inspection.limit(kShare);
      for (const Task& task : attempt.tasks) {
        pressed.gc_ms += std::min(task.gc_ms, task.run_ms);
        pressed.run_ms += task.run_ms;
        tasks_over += task.gc_ms > least_share * task.run_ms ? 1 : 0;
      }
      if (2 * tasks_over > std::ssize(attempt.tasks)) stages_.push_back(pressed);
    }
  }

  void conclude(RunInspection& inspection) override {
    std::erase_if(stages_,
                  [&](const Pressed& stage) { return !inspection.outline().has(stage.stage_id, stage.attempt); });
    if (stages_.empty()) return;
    Candidate& finding = inspection.report("");
    Pressed all;
    for (const Pressed& stage : stages_) {
      all.gc_ms += stage.gc_ms;
      all.run_ms += stage.run_ms;
      finding.fix.stages.push_back(
          {stage.stage_id, stage.attempt, std::min(1 - ratio(stage.gc_ms, stage.run_ms) + kUsualShare, 1.0)});
    }
    const Pressed& worst = *std::ranges::max_element(stages_, {}, &Pressed::gc_ms);
    finding.stage_ids = {worst.stage_id};
    finding.stage_attempt = worst.attempt;
    finding.occurrences = std::ssize(stages_);
    finding.summary = fmt::format(
        "Garbage collection took {} of the tasks' time in {}", format_percent(ratio(all.gc_ms, all.run_ms)),
        stages_.size() == 1 ? fmt::format("stage {}", worst.stage_id)
                            : fmt::format("{} stages, most of it in stage {}", stages_.size(), worst.stage_id));
    finding.add("gc_ms", all.gc_ms);
    finding.add("run_ms", all.run_ms);
    const SparkSettings settings = inspection.settings();
    finding.advice.push_back(advise_more_memory("give each task more heap:", settings, settings.task_heap(), 2,
                                                ", or run fewer tasks on each executor"));
    finding.advice.emplace_back(
        "or keep less on the heap: unpersist caches that are no longer read, and broadcast less");
  }

 private:
  struct Pressed {
    int32_t stage_id = 0;
    int32_t attempt = 0;
    int64_t gc_ms = 0;
    int64_t run_ms = 0;
  };

  std::vector<Pressed> stages_;
};

}  // namespace

extern const Detector kDetector{
    .kind = "gc_pressure",
    .name = "GC pressure",
    .title = "Garbage collection took much of every task",
    .checks = R"(Most tasks of a stage spend over `share` of their run time in garbage collection.)",
    .details =
        R"(The cost is what bringing that down to 5% would save. A single task with a long pause is a `straggler`
instead.)",
    .hurts = R"(A pause stops every task on the executor, and a heap this full is close to running out.)",
    .fix = R"(Give each task more heap, or keep less in it.)",
    .before = R"(`spark.executor.memory=4g`)",
    .after = R"(`spark.executor.memory=8g`, or fewer caches.)",
    .thresholds = kThresholds,
    .new_run_check = new_check<Check>,
    .depends_on = always<DependsOn::resources>};

}  // namespace sparkwatch::kinds::gc_pressure
