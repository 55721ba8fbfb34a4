#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/query.hpp"

// The parts of Spark's events that something uses.
namespace sparkwatch::events {

struct LogStart {
  std::string spark_version;
};

struct ApplicationStart {
  std::string id;
  std::optional<std::string> attempt;
  std::string name;
  std::string user;
  Timestamp time = 0;
};

struct ApplicationEnd {
  Timestamp time = 0;
  int64_t exit_code = 0;
};

struct Environment {
  Properties properties;
};

struct ExecutorAdded {
  std::string id;
  std::string host;
  int32_t cores = 0;
  int64_t profile = 0;
  Timestamp time = 0;
};

// Amounts that it does not name are 0.
struct ResourceProfile {
  int64_t id = 0;
  int32_t task_cpus = 0;
  int64_t heap_bytes = 0;
  int64_t overhead_bytes = 0;
  int64_t other_bytes = 0;  // off the heap, and Python's
};

struct ExecutorMetrics {
  std::string executor;
  MemoryPeak peak;
};

struct ExecutorRemoved {
  std::string id;
  std::optional<Failure> loss;
  Timestamp time = 0;
};

struct StageInfo {
  int32_t id = 0;
  int32_t attempt = 0;
  int32_t tasks = 0;
  int64_t profile = 0;
  int64_t rdd = -1;
  std::vector<int32_t> parent_ids;
  std::string call_site;
  std::optional<Lineage> lineage;  // only when it is submitted, like the two above
  Timestamp submitted_at = 0;
  Timestamp completed_at = 0;
  std::optional<Error> error;
};

// Whose work a job or a stage is, from its local properties.
struct JobContext {
  std::optional<int64_t> execution_id;
  std::optional<MicroBatch> batch;
  std::string group;
  std::string tags;  // separated by commas
  std::string user;
  Properties properties;
};

struct JobStart {
  int64_t id = 0;
  Timestamp time = 0;
  std::vector<StageInfo> stages;
  JobContext context;
};

struct JobEnd {
  int64_t id = 0;
  Timestamp time = 0;
  bool failed = false;
  std::optional<Error> error;
};

struct StageSubmitted {
  StageInfo stage;
  JobContext context;
};

struct StageCompleted {
  StageInfo stage;
};

struct TaskStart {
  int32_t stage_id = 0;
  int32_t stage_attempt = 0;
  int64_t task_id = 0;
  std::string executor;
  std::string host;
  Task task;
  bool has_partition = false;  // not before Spark 3.3
  size_t line_size = 0;
};

struct TaskEnd : TaskStart {
  bool resubmitted = false;  // a second end for a task that had succeeded, whose output was then lost
  Failure failure;
  MemoryPeak peak;
  std::vector<AccumulatorUpdate> updates;  // SQL metrics only
  int64_t most_rows = 0;                   // the largest row count among them
};

// A start event is not parsed whole until its plan is needed, so `plan` is its line.
struct ExecutionStart {
  int64_t id = 0;
  std::string description;
  std::optional<MicroBatch> batch;
  Timestamp time = 0;
  Properties properties;
  std::string plan;
};

struct PlanUpdate {
  int64_t execution_id = 0;
  std::string plan;
};

struct DriverUpdates {
  int64_t execution_id = 0;
  std::vector<AccumulatorUpdate> updates;
};

struct ExecutionEnd {
  int64_t id = 0;
  Timestamp time = 0;
  std::optional<bool> failed;  // not logged before Spark 3.4
  std::optional<Error> error;
};

struct StreamEvent {
  enum class Type : uint8_t { started, progress, idle, ended };

  Type type = Type::started;
  std::string id;
  std::string name;
  Timestamp time = 0;  // an end has none
  BatchProgress batch;
  std::optional<Error> error;
};

// A Thrift or Connect server names the user behind the jobs of one group or tag.
struct OperationStart {
  std::string group_or_tag;
  std::string user;
};

// A well-formed event that nothing uses.
struct Unused {};

struct BadLine {
  SkipReason reason = SkipReason::malformed;
  std::string detail;
};

using Event = std::variant<Unused, BadLine, LogStart, ApplicationStart, ApplicationEnd, Environment, ExecutorAdded,
                           ExecutorRemoved, ResourceProfile, ExecutorMetrics, JobStart, JobEnd, StageSubmitted,
                           StageCompleted, TaskStart, TaskEnd, ExecutionStart, PlanUpdate, DriverUpdates, ExecutionEnd,
                           OperationStart, StreamEvent>;

}  // namespace sparkwatch::events
