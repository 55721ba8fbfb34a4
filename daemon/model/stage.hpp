#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/metric_table.hpp"
#include "model/task.hpp"

namespace sparkwatch {

// Only a run can be `unfinished`: its log has no end, and `watch` has given up on it.
enum class Status : uint8_t { running, completed, failed, unfinished };

// Why a task failed or an executor was lost. The log's own message is not kept, since it can hold secrets.
enum class FailureKind : uint8_t {
  out_of_memory,
  gpu_out_of_memory,
  disk_full,
  executor_lost,
  preempted,
  fetch_failed,
  output_lost,
  exception,
  other
};

struct Failure {
  FailureKind kind = FailureKind::other;
  std::string exception_class;  // for `exception`
  bool operator==(const Failure&) const = default;
};

// Task attempts of one stage attempt that failed in the same way.
struct FailureGroup {
  Failure failure;
  int64_t tasks = 0;
  int64_t wasted_ms = 0;
};

// Adds to the group of the same failure. Past a few dozen different ones, the rest go under `other`.
void add_failures(std::vector<FailureGroup>& groups, const FailureGroup& more);

// A task attempt that has started and, as far as the log shows, not ended.
struct OpenTask {
  Timestamp launched_at = 0;
  int32_t index = 0;
  int32_t executor = 0;
  int32_t slot_free_ms = 0;
};

struct StageAttempt {
  int32_t number = 0;
  int32_t planned_tasks = 0;
  int32_t task_cpus = 1;
  Status status = Status::running;
  bool cancelled = false;  // its Spark job was stopped from outside, so its failures did not end it
  bool cut_off = false;    // it was still running at the log's last event
  Timestamp submitted_at = 0;
  Timestamp latest_event_at = 0;                     // its completion, once it has ended
  int32_t cores = 0;                                 // of the executors alive at its latest event
  int64_t task_event_bytes = 0;                      // how much of the log its tasks take up
  std::vector<Task> tasks;                           // ended attempts, in the log's order
  std::unordered_map<int64_t, OpenTask> open_tasks;  // by task id
  std::vector<FailureGroup> failures;
  TaskVolume volume;  // of all ended attempts, failed and killed ones too
};

// What the RDDs of a stage say that its SQL plan does not.
struct Lineage {
  std::string shuffle_operation;  // the call whose shuffle the stage reads, such as "groupByKey"
  // The partitions on the two sides of a cartesian product. Each side is read once for each partition of the other.
  std::array<int32_t, 2> cartesian_partitions{1, 1};
  std::vector<int64_t> cached_rdds;    // that the stage reads or fills
  std::vector<int64_t> computed_rdds;  // the last few that it makes from its input or a cache, the very last first
  std::string rdd_call_site;           // of its last RDD
  int32_t rdd_partitions = 0;          // of that RDD; the stage may run fewer
};

struct Stage {
  int32_t id = 0;
  int32_t partitions = 0;
  std::string call_site;  // "groupByKey at Job.scala:12"
  Lineage lineage;
  std::vector<int32_t> parent_ids;
  // The last RDD of this stage, and those of its parents. Under AQE a parent's id is that of a skipped stage, and only
  // the RDD says which stage really wrote the shuffle.
  int64_t rdd = -1;
  std::vector<int64_t> parent_rdds;
  bool has_job = false;  // false if its job's start is missing: the History Server then leaves it out of node metrics
  std::vector<StageAttempt> attempts;  // empty if the stage was skipped
  // One successful task for each partition, across attempts.
  MetricTable metrics;
  std::vector<bool> counted_partitions;
  int64_t most_rows_from_one_operator = 0;  // an upper bound; lets detectors pass over a stage without its plan
};

// What is reported of a stage attempt once its tasks are let go.
struct StageSummary {
  struct RunTime {
    int64_t median_ms = 0;
    int64_t max_ms = 0;
  };

  int32_t id = 0;
  int32_t attempt = 0;
  Status status = Status::running;
  int64_t succeeded_tasks = 0;
  int64_t failed_tasks = 0;
  int64_t killed_tasks = 0;
  TaskVolume volume;
  std::optional<RunTime> task_run_time;  // of the successful tasks
};

StageSummary summarise(const Stage& stage, const StageAttempt& attempt);

const char* name_of(Status status);

}  // namespace sparkwatch
