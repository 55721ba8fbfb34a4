// Task ends are nearly all of a large log, so this file sets the speed of the whole program.
#include <algorithm>
#include <charconv>
#include <cstring>
#include <span>

#include "events/failures.hpp"
#include "events/readers.hpp"
#include "plan/dialect.hpp"

namespace sparkwatch::events {
namespace {

bool counts_rows(Key name) {
  static const std::span<const std::string_view> kRowCounts = row_count_names();
  return std::ranges::any_of(kRowCounts, [&](std::string_view each) { return name == each; });
}

// {"ID":342,"Name":"number of output rows","Update":"40","Value":"62243","Internal":true,...}
// `Value` is the driver's running total, and Spark's internal accumulators repeat the task's metrics.
void read_accumulable(Object accumulable, TaskEnd& end) {
  constexpr std::string_view kInternal = "internal.metrics.";
  std::string_view id;  // most are internal, so it is read only at the end
  Key name;
  std::optional<int64_t> update;
  for (simdjson::ondemand::field field : accumulable) {
    const Key key = field.key();
    Value& value = field.value();
    if (key == "ID") {
      id = value.raw_json_token();
    } else if (key == "Name") {
      if (value.get_raw_json_string().get(name) != simdjson::SUCCESS) return;
      if (std::memcmp(name.raw(), kInternal.data(), kInternal.size()) == 0) return;
    } else if (key == "Update") {
      int64_t number = 0;
      const bool quoted = value.type() == simdjson::ondemand::json_type::string;
      // A user's accumulator can hold any text.
      if ((quoted ? value.get_int64_in_string() : value.get_int64()).get(number) != simdjson::SUCCESS) return;
      update = number;
      if (!id.empty() && name.raw() != nullptr) break;
    }
  }
  int64_t number = 0;
  if (!update || std::from_chars(id.begin(), id.end(), number).ec != std::errc()) return;
  end.updates.push_back({number, *update});
  if (*update > end.most_rows && name.raw() != nullptr && counts_rows(name)) end.most_rows = *update;
}

// `end` is null for a start event, whose accumulables are not to be trusted.
void read_task_info(Value& info, TaskStart& start, TaskEnd* end) {
  Task& task = start.task;
  Timestamp finished_at = 0;
  each_field(info, [&](Key key, Value& value) {
    if (key == "Task ID") {
      start.task_id = integer(value);
    } else if (key == "Index") {
      task.index = narrow(integer(value));
    } else if (key == "Partition ID") {
      const int64_t partition = integer(value);
      start.has_partition = partition >= 0;
      task.partition = narrow(partition);
    } else if (key == "Launch Time") {
      task.launched_at = timestamp(value);
    } else if (key == "Finish Time") {
      finished_at = timestamp(value);
    } else if (key == "Executor ID") {
      start.executor = text(value);
    } else if (key == "Host") {
      start.host = text(value);
    } else if (key == "Speculative") {
      task.speculative = value.get_bool();
    } else if (key == "Accumulables" && end != nullptr) {
      constexpr size_t kTypicalCount = 48;
      end->updates.reserve(kTypicalCount);
      for (Object accumulable : value.get_array()) read_accumulable(accumulable, *end);
    }
  });
  if (!start.has_partition) task.partition = task.index;
  task.duration_ms = narrow(finished_at - task.launched_at);
}

void read_shuffle_read(Value& metrics, Task& task) {
  each_field(metrics, [&](Key key, Value& value) {
    if (key == "Remote Bytes Read" || key == "Local Bytes Read") {
      task.volume.shuffle_read_bytes += amount(value);
    } else if (key == "Total Records Read") {
      task.volume.shuffle_read_rows = amount(value);
    } else if (key == "Fetch Wait Time") {
      task.fetch_wait_ms = narrow(integer(value));
    }
  });
}

void read_task_metrics(Value& metrics, Task& task) {
  TaskVolume& volume = task.volume;
  each_field(metrics, [&](Key key, Value& value) {
    if (key == "Executor Run Time") {
      task.run_ms = narrow(integer(value));
    } else if (key == "Executor CPU Time") {
      task.cpu_ms = narrow(integer(value) / 1'000'000);
    } else if (key == "JVM GC Time") {
      task.gc_ms = narrow(integer(value));
    } else if (key == "Memory Bytes Spilled") {
      volume.memory_spill_bytes = amount(value);
    } else if (key == "Disk Bytes Spilled") {
      volume.disk_spill_bytes = amount(value);
    } else if (key == "Shuffle Read Metrics") {
      read_shuffle_read(value, task);
    } else if (key == "Shuffle Write Metrics") {
      each_field(value, [&](Key detail, Value& figure) {
        if (detail == "Shuffle Bytes Written") volume.shuffle_write_bytes = amount(figure);
      });
    } else if (key == "Input Metrics") {
      each_field(value, [&](Key detail, Value& figure) {
        if (detail == "Bytes Read") volume.input_bytes = amount(figure);
        if (detail == "Records Read") volume.input_rows = amount(figure);
      });
    }
  });
}

void read_end_reason(Value& details, TaskEnd& end) {
  std::string_view reason;
  std::string_view class_name;
  std::string_view message;
  bool caused_by_application = true;
  each_field(details, [&](Key key, Value& value) {
    if (key == "Reason") reason = text(value);
    if (key == "Class Name") class_name = text(value);
    if (key == "Description" || key == "Loss Reason") message = text(value);
    if (key == "Exit Caused By App") caused_by_application = value.get_bool();
  });
  if (reason == "Success") return;
  end.task.outcome = reason == "TaskKilled" || reason == "TaskCommitDenied" ? TaskOutcome::killed : TaskOutcome::failed;
  end.resubmitted = reason == "Resubmitted";
  if (reason == "ExceptionFailure") end.failure = failure_from_exception(class_name, message);
  if (reason == "FetchFailed") end.failure.kind = FailureKind::fetch_failed;
  if (reason == "ExecutorLostFailure") {
    end.failure = failure_from_executor_loss(message).value_or(Failure{FailureKind::preempted});
    if (!caused_by_application && end.failure.kind == FailureKind::executor_lost) {
      end.failure.kind = FailureKind::preempted;
    }
  }
}

void read_task_event(const Line& line, TaskStart& start, TaskEnd* end) {
  int64_t stage_id = -1;
  start.task_id = -1;

  line.each_field([&](Key key, Value& value) {
    if (key == "Stage ID") {
      stage_id = integer(value);
    } else if (key == "Stage Attempt ID") {
      start.stage_attempt = narrow(integer(value));
    } else if (key == "Task Info") {
      read_task_info(value, start, end);
    } else if (key == "Task End Reason" && end != nullptr) {
      read_end_reason(value, *end);
    } else if (key == "Task Executor Metrics" && end != nullptr) {
      end->peak = read_memory_peak(value);
    } else if (key == "Task Metrics") {
      read_task_metrics(value, start.task);
    }
  });
  require_id(std::min(stage_id, start.task_id));
  start.stage_id = narrow(stage_id);
}

}  // namespace

[[gnu::flatten]] Event read_task_start(const Line& line) {
  Event event;
  TaskStart& start = event.emplace<TaskStart>();
  read_task_event(line, start, nullptr);
  start.line_size = line.text.size();
  return event;
}

[[gnu::flatten]] Event read_task_end(const Line& line) {
  Event event;
  TaskEnd& end = event.emplace<TaskEnd>();
  read_task_event(line, end, &end);
  end.line_size = line.text.size();
  return event;
}

}  // namespace sparkwatch::events
