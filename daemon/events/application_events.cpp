#include "events/failures.hpp"
#include "events/readers.hpp"
#include "model/units.hpp"

namespace sparkwatch::events {

constexpr int64_t kMostCores = 1 << 14;  // of one executor, so that core time cannot overflow

Event read_log_start(const Line& line) {
  LogStart start;
  line.each_field([&](Key key, Value& value) {
    if (key == "Spark Version") start.spark_version = text(value);
  });
  return start;
}

Event read_application_start(const Line& line) {
  ApplicationStart start;
  line.each_field([&](Key key, Value& value) {
    if (key == "App Name") start.name = text(value);
    if (key == "App ID") start.id = text(value);
    if (key == "App Attempt ID" && !value.is_null()) start.attempt = text(value);
    if (key == "User") start.user = text(value);
    if (key == "Timestamp") start.time = timestamp(value);
  });
  return start;
}

Event read_application_end(const Line& line) {
  ApplicationEnd end;
  line.each_field([&](Key key, Value& value) {
    if (key == "Timestamp") end.time = timestamp(value);
    if (key == "ExitCode") end.exit_code = integer(value);
  });
  return end;
}

Event read_environment(const Line& line) {
  Environment environment;
  line.each_field([&](Key key, Value& value) {
    if (key == "Spark Properties") environment.properties = read_properties(value, line);
  });
  return environment;
}

Event read_executor_added(const Line& line) {
  ExecutorAdded added;
  line.each_field([&](Key key, Value& value) {
    if (key == "Timestamp") added.time = timestamp(value);
    if (key == "Executor ID") added.id = text(value);
    if (key == "Executor Info") {
      each_field(value, [&](Key detail, Value& fact) {
        if (detail == "Host") added.host = text(fact);
        if (detail == "Total Cores") added.cores = narrow(std::min(integer(fact), kMostCores));
        if (detail == "Resource Profile Id") added.profile = integer(fact);
      });
    }
  });
  return added;
}

Event read_executor_removed(const Line& line) {
  ExecutorRemoved removed;
  line.each_field([&](Key key, Value& value) {
    if (key == "Timestamp") removed.time = timestamp(value);
    if (key == "Executor ID") removed.id = text(value);
    if (key == "Removed Reason") removed.loss = failure_from_executor_loss(text(value));
  });
  return removed;
}

// "Executor Resource Requests":{"memory":{"Resource Name":"memory","Amount":1024,...},...}
Event read_resource_profile(const Line& line) {
  ResourceProfile profile;
  const auto amount_of = [](Value& request) {
    double found = 0;
    each_field(request, [&](Key key, Value& value) {
      if (key == "Amount") found = value.get_double();
    });
    return static_cast<int64_t>(std::clamp(found, 0.0, 0x1p24));
  };
  line.each_field([&](Key key, Value& value) {
    if (key == "Resource Profile Id") profile.id = integer(value);
    if (key != "Executor Resource Requests" && key != "Task Resource Requests") return;
    each_field(value, [&](Key name, Value& request) {
      if (name == "cpus") profile.task_cpus = narrow(std::min(amount_of(request), kMostCores));
      if (name == "memory") profile.heap_bytes = amount_of(request) * kMiB;
      if (name == "memoryOverhead") profile.overhead_bytes = amount_of(request) * kMiB;
      if (name == "offHeap" || name == "pyspark.memory") profile.other_bytes += amount_of(request) * kMiB;
    });
  });
  return profile;
}

Event read_executor_metrics(const Line& line) {
  ExecutorMetrics metrics;
  line.each_field([&](Key key, Value& value) {
    if (key == "Executor ID") metrics.executor = text(value);
    if (key == "Executor Metrics") metrics.peak = read_memory_peak(value);
  });
  return metrics;
}

// The Thrift server logs `groupId` and `userName`. Connect logs `jobTag` and `userId`, and `userName` if it was given.
Event read_operation_start(const Line& line) {
  OperationStart start;
  std::string user_id;
  line.each_field([&](Key key, Value& value) {
    if (key == "groupId" || key == "jobTag") start.group_or_tag = text(value);
    if (key == "userName") start.user = text(value);
    if (key == "userId") user_id = text(value);
  });
  if (start.user.empty()) start.user = std::move(user_id);
  return start;
}

}  // namespace sparkwatch::events
