#include <utility>

#include "events/readers.hpp"

namespace sparkwatch::events {
namespace {

// Calls `visit` for the other fields, and returns the execution's id.
template <typename Visit>
int64_t read_sql_event(Object event, Visit visit) {
  int64_t id = -1;
  each_field(event, [&](Key key, Value& value) {
    if (key == "executionId") id = integer(value);
    visit(key, value);
  });
  require_id(id);
  return id;
}

}  // namespace

Event read_execution_start(Object event, const Line& line) {
  ExecutionStart start{.plan = padded_copy(line.text)};
  start.id = read_sql_event(event, [&](Key key, Value& value) {
    if (key == "description") start.description = text(value);
    if (key == "time") start.time = timestamp(value);
    if (key == "modifiedConfigs") start.properties = read_properties(value, line);
  });
  return start;
}

Event read_plan_update(Object event, const Line& line) {
  return PlanUpdate{read_sql_event(event, [](Key, Value&) {}), padded_copy(line.text)};
}

// "accumUpdates":[[id,value],...]
Event read_driver_updates(Object event, const Line& /*line*/) {
  DriverUpdates driver;
  driver.execution_id = read_sql_event(event, [&](Key key, Value& value) {
    if (key != "accumUpdates") return;
    for (simdjson::ondemand::array pair : value.get_array()) {
      AccumulatorUpdate& update = driver.updates.emplace_back();
      bool first = true;
      for (Value number : pair) (std::exchange(first, false) ? update.id : update.value) = integer(number);
    }
  });
  return driver;
}

Event read_execution_end(Object event, const Line& /*line*/) {
  ExecutionEnd end;
  end.id = read_sql_event(event, [&](Key key, Value& value) {
    if (key == "time") end.time = timestamp(value);
    if (key == "errorMessage" && !value.is_null()) end.failed = value.get_raw_json_string().value() != "";
  });
  return end;
}

}  // namespace sparkwatch::events
