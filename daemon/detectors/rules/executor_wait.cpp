#include <fmt/format.h>

#include <algorithm>

#include "detectors/advice/wording.hpp"
#include "detectors/run_inspection.hpp"
#include "replay/coverage.hpp"

namespace sparkwatch::kinds::executor_wait {
namespace {

// The times at which a stage had tasks waiting, and fewer than `cores` to run them on.
void add_waits(const StageOutline& stage, int64_t cores, std::vector<Period>& waits) {
  const int64_t needed = std::min(cores, std::max<int64_t>(count_of(stage.tasks), 1) * stage.task_cpus);
  const int64_t last_launch =
      stage.tasks.empty() ? stage.ran.ms() : static_cast<int64_t>(stage.tasks.back().launched_ms);
  for (size_t at = 0; at < stage.cores.size(); ++at) {
    const int64_t until =
        at + 1 < stage.cores.size() ? std::min(stage.cores[at + 1].from_ms, last_launch) : last_launch;
    if (stage.cores[at].usable < needed)
      waits.push_back({stage.ran.from + stage.cores[at].from_ms, stage.ran.from + until});
  }
}

struct Check : RunCheck {
  void conclude(RunInspection& inspection) override {
    const Run& run = inspection.run();
    const int64_t cores = run.account.peak_cores;
    std::vector<Period> waits;
    for (const StageOutline& stage : inspection.outline().stages()) add_waits(stage, cores, waits);
    // Executors that were lost are a failure's cost. A replacement can come before its forerunner is written off.
    if (!run.lost_executors.empty()) {
      std::erase_if(waits, [&](Period wait) { return wait.from >= run.lost_executors.front().time; });
      if (std::ranges::find(run.cores, cores, &CoreCount::cores)->from > run.lost_executors.front().time) return;
    }
    const int64_t waited_ms = Coverage(waits).of(inspection.period());
    if (waited_ms == 0) return;

    Candidate& finding = inspection.report("");
    finding.fix.least_cores = cores;
    const Period longest = *std::ranges::max_element(waits, {}, &Period::ms);
    const int64_t had = std::llround(mean_cores(run, longest));
    finding.summary =
        fmt::format("Tasks waited {} for executors, with as few as {} of the {} that the run had at its peak",
                    format_duration(waited_ms), format_count(had), counted(cores, "core"));
    finding.add("waited_ms", waited_ms);
    finding.add("cores", cores);
    const SparkSettings settings = inspection.settings();
    if (settings.is_on(spark::kDynamicAllocation)) {
      const bool at_start = longest.from < std::ranges::find(run.cores, cores, &CoreCount::cores)->from;
      finding.advice.push_back(
          advise_setting(at_start ? "ask for them at the start:" : "keep them between stages:",
                         {settings.propose(at_start ? spark::kInitialExecutors : spark::kMinExecutors,
                                           cores / inspection.schedule().executor_cores)}));
    }
    finding.advice.emplace_back(
        "if they were asked for and came late, see whether the queue or the cluster was full then, or nodes were still "
        "starting");
  }
};

}  // namespace

extern const Detector kDetector{
    .kind = "executor_wait",
    .name = "Executor wait",
    .title = "Work waited for executors to arrive",
    .checks =
        R"(Tasks are waiting while the run has fewer cores than at its peak. Waits after an executor was lost do not
count.)",
    .details = R"(The cost is the time that having the peak number of cores throughout would save.)",
    .hurts = R"(The run ends later by as long as it waited, although it may use no more core time.)",
    .fix = R"(Ask for the executors at the start, or make room for the job in its queue or node pool.)",
    .before = R"(Dynamic allocation grows from one executor to 20.)",
    .after = R"(`spark.dynamicAllocation.initialExecutors=20`)",
    .new_run_check = new_check<Check>,
    .depends_on = always<DependsOn::chance>};

}  // namespace sparkwatch::kinds::executor_wait
