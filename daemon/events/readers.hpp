#pragma once

#include <string_view>

#include "events/json.hpp"
#include "events/property_filter.hpp"

// A reader for each event that is used. The busy ones are flattened: with no call that sees the parser's state, the
// compiler keeps it in registers, which halves their time.
namespace sparkwatch::events {

struct Line {
  std::string_view text;
  const PropertyFilter& filter;
  simdjson::ondemand::parser& parser;

  template <typename Visit>
  void each_field(Visit visit) const {
    parse(parser, text, visit);
  }
};

Event read_log_start(const Line& line);
Event read_application_start(const Line& line);
Event read_application_end(const Line& line);
Event read_environment(const Line& line);
Event read_executor_added(const Line& line);
Event read_executor_removed(const Line& line);
Event read_resource_profile(const Line& line);
Event read_executor_metrics(const Line& line);
Event read_operation_start(const Line& line);

Event read_job_start(const Line& line);
Event read_job_end(const Line& line);
Event read_stage_submitted(const Line& line);
Event read_stage_completed(const Line& line);

Event read_task_start(const Line& line);
Event read_task_end(const Line& line);

Event read_execution_start(const Line& line);
Event read_plan_update(const Line& line);
Event read_driver_updates(const Line& line);
Event read_execution_end(const Line& line);

Event read_stream_started(const Line& line);
Event read_stream_progress(const Line& line);
Event read_stream_idle(const Line& line);
Event read_stream_ended(const Line& line);

// Calls `visit(key, value)` for each entry of a map of strings.
template <typename Visit>
void each_property(Value& map, Visit visit) {
  if (map.is_null()) return;
  for (simdjson::ondemand::field field : map.get_object()) {
    const std::string_view key = field.unescaped_key();
    if (field.value().type() == simdjson::ondemand::json_type::string) visit(key, field.value());
  }
}

inline void keep_property(Properties& properties, const Line& line, std::string_view key, Value& value) {
  if (line.filter.keeps(key)) properties.emplace(key, text(value));
}

inline Properties read_properties(Value& map, const Line& line) {
  Properties properties;
  each_property(map, [&](std::string_view key, Value& value) { keep_property(properties, line, key, value); });
  return properties;
}

// A task's or a stage's executor metrics. All are 0 if no sample was taken.
inline MemoryPeak read_memory_peak(Value& metrics) {
  MemoryPeak peak;
  each_field(metrics, [&](Key key, Value& value) {
    if (key == "JVMHeapMemory") {
      peak.heap_bytes = amount(value);
      peak.samples = peak.heap_bytes > 0 ? 1 : 0;
    } else if (peak.samples > 0 && (key == "ProcessTreeJVMRSSMemory" || key == "ProcessTreePythonRSSMemory" ||
                                    key == "ProcessTreeOtherRSSMemory")) {
      peak.resident_bytes += amount(value);
    }
  });
  return peak;
}

// An event without its id would be taken for one about id 0.
inline void require_id(int64_t id) {
  if (id < 0) throw simdjson::simdjson_error(simdjson::NO_SUCH_FIELD);
}

}  // namespace sparkwatch::events
