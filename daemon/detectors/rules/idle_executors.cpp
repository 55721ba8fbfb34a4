#include <fmt/format.h>

#include <array>

#include "detectors/advice/wording.hpp"
#include "detectors/run_inspection.hpp"

namespace sparkwatch::kinds::idle_executors {
namespace {

using enum Threshold::Type;
constexpr Threshold kIdleTimeout{"idle_timeout", duration, 15 * kSecondMs,
                                 "The saving assumes that an executor is released after this long without a task."};
constexpr Threshold kSlowdown{"slowdown", share, 0.1,
                              "How much longer the run may take on the advised number of executors."};
constexpr std::array kThresholds{&kIdleTimeout, &kSlowdown};

// The fewest executors on which the run takes about as long.
std::pair<int64_t, Outcome> fewest_executors(const RunInspection& inspection, int64_t executors) {
  const double longest_ms = static_cast<double>(inspection.unchanged().ms) * (1 + inspection.limit(kSlowdown));
  std::pair fewest(executors, inspection.unchanged());
  for (int64_t too_few = 0; fewest.first - too_few > 1;) {
    const int64_t tried = (too_few + fewest.first) / 2;
    Outcome outcome = replay(inspection.schedule(), {.cores_factor = ratio(tried, executors)});
    if (static_cast<double>(outcome.ms) <= longest_ms) {
      fewest = {tried, std::move(outcome)};
    } else {
      too_few = tried;
    }
  }
  return fewest;
}

struct Check : RunCheck {
  void conclude(RunInspection& inspection) override {
    const Account& account = inspection.run().account;
    const SparkSettings settings = inspection.settings();
    const int64_t executors = account.peak_cores / inspection.schedule().executor_cores;
    // Cores that wait for a slow task or for a job's own driver are those findings' to free.
    const int64_t unneeded_ms =
        account.idle(Idle::few_tasks) + (inspection.waits_for_work() ? account.idle(Idle::no_job) : 0);
    if (executors < 2 || 2 * unneeded_ms < account.allocated_core_ms - account.busy_core_ms) return;

    Candidate& finding = inspection.report("");
    const auto timeout_ms = static_cast<int64_t>(inspection.limit(kIdleTimeout));
    finding.fix.idle_timeout_ms = timeout_ms;
    finding.summary = fmt::format("The run held up to {} and used {} of their time", counted(executors, "executor"),
                                  format_percent(ratio(account.busy_core_ms, account.allocated_core_ms)));
    finding.add("executors", executors);
    finding.add("unneeded_core_ms", unneeded_ms);

    const bool is_dynamic = settings.is_on(spark::kDynamicAllocation);
    if (const auto [fewest, outcome] = fewest_executors(inspection, executors); fewest < executors) {
      finding.add("enough_executors", fewest);
      finding.advice.push_back(
          advise_setting("", {settings.propose(is_dynamic ? spark::kMaxExecutors : spark::kExecutorInstances, fewest)},
                         fmt::format(": by the replay it would take {} instead of {}, if its cached data still fits",
                                     format_duration(outcome.ms), format_duration(inspection.unchanged().ms))));
      if (is_dynamic)
        finding.notes.emplace_back("the initial and the minimum number of executors must stay at or below the maximum");
    }
    finding.advice.push_back(advise_dynamic_allocation(
        finding.advice.empty() ? "let idle executors go:" : "or let idle executors go:", settings, timeout_ms));
    finding.notes.emplace_back(
        "an executor that holds shuffle files or cached data is kept longer, and a new one takes time to start");
  }
};

}  // namespace

extern const Detector kDetector{
    .kind = "idle_executors",
    .name = "Idle executors",
    .title = "Fewer executors would take about as long",
    .checks =
        R"(A run has several executors, and at least half of its idle core time is in stages with too few tasks, or
between the queries of a shell, server or stream. The finding gives the fewest executors that would add at most
`slowdown` to the run.)",
    .details =
        R"(The cost is the core time that releasing each executor after `idle_timeout` without a task would free.
Giving those cores more tasks is the alternative, so this can overlap with `low_parallelism`.)",
    .hurts = R"(Idle executors cost as much as busy ones, and other jobs wait for them.)",
    .fix = R"(Ask for the number of executors that the finding gives, or use dynamic allocation.)",
    .before = R"(`spark.executor.instances=50`, mostly idle.)",
    .after = R"(`spark.executor.instances=10`, or dynamic allocation.)",
    .thresholds = kThresholds,
    .new_run_check = new_check<Check>,
    .depends_on = always<DependsOn::resources>};

}  // namespace sparkwatch::kinds::idle_executors
