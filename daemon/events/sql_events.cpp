#include <re2/re2.h>

#include <utility>

#include "events/errors.hpp"
#include "events/readers.hpp"
#include "model/redaction.hpp"
#include "model/text.hpp"

namespace sparkwatch::events {
namespace {

// Calls `visit` for the other fields, and returns the execution's id.
template <typename Visit>
int64_t read_sql_event(const Line& line, Visit visit) {
  int64_t id = -1;
  line.each_field([&](Key key, Value& value) {
    if (key == "executionId") id = integer(value);
    visit(key, value);
  });
  require_id(id);
  return id;
}

// A SQL server describes an execution by its statement, and SET's can hold a password. The plan tells of a SET that the
// redactor would not know by its text.
void hide_set_value(ExecutionStart& start) {
  constexpr size_t kLargestSetEvent = 1 << 16;
  const size_t equals = start.description.find('=');
  if (equals != std::string::npos && start.plan.size() < kLargestSetEvent && contains(start.plan, R"(SetCommand")"))
    start.description.replace(equals + 1, std::string::npos, kMask);
}

// The execution around a micro-batch starts no job, so only its description says whose it is.
std::optional<MicroBatch> batch_described(const std::string& description) {
  static const RE2 kBatch(R"(\nid = ([\w-]+)\nrunId = [\w-]+\nbatch = (\d+)$)");
  MicroBatch batch;
  const bool matches =
      contains(description, "\nrunId = ") && RE2::PartialMatch(description, kBatch, &batch.stream_id, &batch.number);
  return matches ? std::optional(batch) : std::nullopt;
}

}  // namespace

Event read_execution_start(const Line& line) {
  ExecutionStart start{.plan = plan_copy(line.text)};
  start.id = read_sql_event(Line{start.plan, line.filter, line.parser}, [&](Key key, Value& value) {
    if (key == "description") start.description = text(value);
    if (key == "time") start.time = timestamp(value);
    if (key == "modifiedConfigs") start.properties = read_properties(value, line);
  });
  start.batch = batch_described(start.description);
  hide_set_value(start);
  return start;
}

Event read_plan_update(const Line& line) {
  return PlanUpdate{read_sql_event(line, [](Key, Value&) {}), plan_copy(line.text)};
}

// "accumUpdates":[[id,value],...]
Event read_driver_updates(const Line& line) {
  DriverUpdates driver;
  driver.execution_id = read_sql_event(line, [&](Key key, Value& value) {
    if (key != "accumUpdates") return;
    for (simdjson::ondemand::array pair : value.get_array()) {
      AccumulatorUpdate& update = driver.updates.emplace_back();
      bool first = true;
      for (Value number : pair) (std::exchange(first, false) ? update.id : update.value) = integer(number);
    }
  });
  return driver;
}

Event read_execution_end(const Line& line) {
  ExecutionEnd end;
  end.id = read_sql_event(line, [&](Key key, Value& value) {
    if (key == "time") end.time = timestamp(value);
    if (key != "errorMessage" || value.is_null()) return;
    const std::string_view message = text(value);
    end.failed = !message.empty();
    if (!message.empty()) end.error = error_from_text(message);
  });
  return end;
}

}  // namespace sparkwatch::events
