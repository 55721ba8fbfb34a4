#include <fmt/format.h>

#include <array>

#include "detectors/driver_silence.hpp"
#include "detectors/run_inspection.hpp"

namespace sparkwatch::kinds::run_failed {
namespace {

using Sign = RunFailure::Sign;

constexpr std::array kThresholds{&kDriverSilence, &kDriverSilenceFactor};

struct Explanation {
  std::string_view cause;
  std::string words;  // follow "The run failed"
  Advice advice;
};

Explanation explain_error(const Error& error, const SparkSettings& settings) {
  if (error.on_driver == Error::OnDriver::results) {
    const bool is_sure = error.kind == FailureKind::out_of_memory;
    return {is_sure ? "out_of_memory" : "unknown",
            is_sure ? "because its results were too large for the driver"
                    : "because a task's result never reached the driver, which mostly means that the driver ran out "
                      "of memory",
            is_sure
                ? Advice("write the result to storage instead of calling `collect()` or `toPandas()`, or raise "
                         "`spark.driver.maxResultSize` together with the driver's memory")
                : advise_more_memory("write the result to storage instead of calling `collect()` or `toPandas()`, or",
                                     settings, spark::kDriverMemory, 2)};
  }
  if (error.on_driver == Error::OnDriver::broadcast) {
    return {"out_of_memory", "because the driver ran out of memory for a broadcast",
            advise_more_memory("join that table without a broadcast, or", settings, spark::kDriverMemory, 2)};
  }
  switch (error.kind) {
    case FailureKind::out_of_memory:
    case FailureKind::gpu_out_of_memory:
      return {"out_of_memory",
              error.kind == FailureKind::out_of_memory ? "because it ran out of memory"
                                                       : "because it ran out of GPU memory",
              {"see the failed stage's findings, which tell one oversized task from too little memory for all; if no "
               "stage failed, it was the driver's memory"}};
    case FailureKind::disk_full:
      return {"disk", "because a disk was full", {"give the executors more local disk, or shuffle and spill less"}};
    case FailureKind::executor_lost:
    case FailureKind::preempted:
    case FailureKind::fetch_failed:
      return {"unknown",
              "because it kept losing executors or their shuffle files",
              {"read the lost executors' own logs and their hosts'"}};
    case FailureKind::exception:
      return {"exception",
              error.name.empty() ? "with an error" : fmt::format("with `{}`", error.name),
              {"fix the code or the data that the error's message names"}};
    default:
      return {"unknown", "with an error that the log does not name", {"read the driver's log"}};
  }
}

Explanation explain(const RunFailure& failure, const SparkSettings& settings) {
  switch (failure.sign) {
    case Sign::error:
      return explain_error(failure.error, settings);
    case Sign::exit_code:
      return {"unknown",
              fmt::format("with exit code {}", failure.exit_code),
              {"read the driver's log, since no query failed"}};
    case Sign::no_executors:
      return {"no_executors",
              "because it never got an executor",
              {"check the queue's or the namespace's quota, that one node has the cores and memory that an executor "
               "asks for, and whether executors crash as they start"}};
    default:
      return {"driver_lost",
              fmt::format("its log has been silent for {} with work open", format_duration(failure.silent_ms)),
              {"ask the cluster manager how the driver ended; a kill for memory, a lost node and SIGKILL all leave no "
               "trace in the event log"}};
  }
}

std::string summary_of(const RunFailure& failure, const std::string& words) {
  if (failure.sign == Sign::silence) return "The driver has died, or every task hangs: " + words;
  if (failure.sign == Sign::idle_timeout) return "The driver has died, or one step takes very long: " + words;
  if (failure.stream_id.empty()) return "The run failed " + words;
  return fmt::format("{} failed {}", stream_title(failure.stream_name, failure.stream_id), words);
}

void report(RunInspection& inspection, const RunFailure& failure) {
  Explanation explanation = explain(failure, inspection.settings());
  // A stream that is started again is the same finding, whatever it fails of next.
  Candidate& finding = inspection.report("", failure.stream_name.empty() ? failure.stream_id : failure.stream_name);
  finding.cause = explanation.cause;
  finding.summary = summary_of(failure, explanation.words);
  finding.advice.push_back(std::move(explanation.advice));
  finding.observed_at = failure.time;
  finding.occurrences = failure.occurrences;
  finding.execution_id = failure.execution_id;
  if (failure.stage_id) finding.stage_ids = {*failure.stage_id};
  finding.stage_attempt = failure.stage_attempt;
  finding.subjects.stream = failure.stream_name;
  if (failure.occurrences > 1) finding.notes.push_back("it has failed " + counted(failure.occurrences, "time"));
  if (inspection.run().was_retried) {
    finding.notes.emplace_back("the application was started again, and that attempt's outcome is what counts");
  } else {
    finding.impact.at_least = failure.sign == Sign::idle_timeout ? Severity::warning : Severity::critical;
  }
  if (!failure.error.message.empty()) finding.add(std::string(kErrorMessageEvidence), failure.error.message);
  if (!failure.error.name.empty()) finding.add("error", failure.error.name);
  if (failure.exit_code != 0) finding.add("exit_code", failure.exit_code);
  if (failure.silent_ms > 0) finding.add("silent_ms", failure.silent_ms);
}

class Check : public RunCheck {
 public:
  void conclude(RunInspection& inspection) override {
    for (const RunFailure& failure : inspection.run().failures) report(inspection, failure);
  }
};

}  // namespace

extern const Detector kDetector{
    .kind = "run_failed",
    .name = "Failed run",
    .title = "The run, or one of its streams, failed",
    .checks =
        R"(A run has failed if its exit code is not 0, if its last query failed and the driver exited within five
minutes, or if it never got an executor. A stream has failed if it ended with an error. The cause is
`exception`, `out_of_memory`, `disk`, `no_executors` or `unknown`. `watch` also reports `driver_lost`, when a
log with work in progress is silent for `silence`, and for `silence_factor` times as long as that work could
explain.)",
    .details =
        R"(A cancelled job, a stopped stream, and a bad query in a shell or on a shared server are not failures.
Alerts name only the error's class. Reports and pages show its message, with credentials masked.

`driver_lost` is critical when Spark was certain to write again, because a stream was running or a stage had many
tasks to go. Otherwise it is a warning after `watch.idle_timeout`, or later if the job usually takes longer. It is
withdrawn if the log grows. It is not raised for uploaded logs or for codecs that hold data back.)",
    .hurts =
        R"(The job's output is missing or stale. Spark often logs exit code 0 for such a run, so nothing else may
notice.)",
    .fix = R"(Follow the finding's advice, which depends on the cause.)",
    .before = R"(`df.toPandas()` exhausts the driver's memory.)",
    .after = R"(`df.write.parquet(path)`)",
    .thresholds = kThresholds,
    .new_run_check = new_check<Check>,
    .never_intended = true,
    .always_notifies = true};

}  // namespace sparkwatch::kinds::run_failed
