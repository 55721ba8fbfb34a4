#include "events/decoder.hpp"

#include <array>
#include <charconv>

#include "events/readers.hpp"

namespace sparkwatch::events {
namespace {

static_assert(kLinePadding >= simdjson::SIMDJSON_PADDING);

using Reader = Event (*)(const Line&);

// Most frequent first. SQLAdaptiveSQLMetricUpdates only declares accumulators, and all of those are recorded anyway.
constexpr auto kReaders = std::to_array<std::pair<std::string_view, Reader>>({
    {"SparkListenerTaskEnd", read_task_end},
    {"SparkListenerTaskStart", read_task_start},
    {"SparkListenerStageSubmitted", read_stage_submitted},
    {"SparkListenerStageCompleted", read_stage_completed},
    {"SparkListenerJobStart", read_job_start},
    {"SparkListenerJobEnd", read_job_end},
    {"org.apache.spark.sql.execution.ui.SparkListenerDriverAccumUpdates", read_driver_updates},
    {"org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveExecutionUpdate", read_plan_update},
    {"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart", read_execution_start},
    {"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd", read_execution_end},
    {"org.apache.spark.sql.streaming.StreamingQueryListener$QueryProgressEvent", read_stream_progress},
    {"org.apache.spark.sql.streaming.StreamingQueryListener$QueryIdleEvent", read_stream_idle},
    {"org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent", read_stream_started},
    {"org.apache.spark.sql.streaming.StreamingQueryListener$QueryTerminatedEvent", read_stream_ended},
    {"SparkListenerExecutorAdded", read_executor_added},
    {"SparkListenerExecutorRemoved", read_executor_removed},
    {"SparkListenerStageExecutorMetrics", read_executor_metrics},
    {"SparkListenerResourceProfileAdded", read_resource_profile},
    {"SparkListenerEnvironmentUpdate", read_environment},
    {"SparkListenerApplicationStart", read_application_start},
    {"SparkListenerApplicationEnd", read_application_end},
    {"SparkListenerLogStart", read_log_start},
    {"DBCEventLoggingListenerMetadata", read_log_start},
    {"org.apache.spark.sql.hive.thriftserver.ui.SparkListenerThriftServerOperationStart", read_operation_start},
    {"org.apache.spark.sql.connect.service.SparkListenerConnectOperationStarted", read_operation_start},
});

Reader reader_for(std::string_view name) {
  const auto found = std::ranges::find(kReaders, name, &std::pair<std::string_view, Reader>::first);
  return found == kReaders.end() ? nullptr : found->second;
}

struct Glance {
  Reader reader = nullptr;
  std::optional<int64_t> execution_id;
};

// Spark begins each line with `{"Event":"NAME",`, and goes on with `"executionId":7,` in SQL events. Empty for any
// other shape, which the parser must look into.
std::optional<Glance> glance_at(std::string_view line) {
  constexpr std::string_view kEvent = R"({"Event":")";
  constexpr std::string_view kExecutionId = R"(","executionId":)";
  if (!line.starts_with(kEvent) || !line.ends_with('}')) return std::nullopt;
  line.remove_prefix(kEvent.size());
  const std::string_view name = line.substr(0, line.find('"'));
  line.remove_prefix(name.size());
  Glance glance{.reader = reader_for(name)};
  if (line.starts_with(kExecutionId)) {
    int64_t id = 0;
    const auto [rest, error] = std::from_chars(line.data() + kExecutionId.size(), line.data() + line.size(), id);
    if (error == std::errc() && *rest == ',' && id >= 0) glance.execution_id = id;
  }
  return glance;
}

Reader look_up_reader(const Line& line) {
  std::optional<Reader> reader;
  line.each_field([&](Key key, Value& value) {
    if (key == "Event") reader = reader_for(text(value));
  });
  if (!reader) throw simdjson::simdjson_error(simdjson::NO_SUCH_FIELD);
  return *reader;
}

Event read(const Line& line, bool may_be_cut) {
  const std::optional<Glance> glance = may_be_cut ? std::nullopt : glance_at(line.text);
  const Reader reader = glance ? glance->reader : look_up_reader(line);
  if (reader == read_plan_update && glance && glance->execution_id)
    return PlanUpdate{*glance->execution_id, plan_copy(line.text)};
  return reader == nullptr ? Unused{} : reader(line);
}

}  // namespace

struct Decoder::Parser : simdjson::ondemand::parser {};

Decoder::Decoder(const PropertyFilter& filter) : parser_(std::make_unique<Parser>()), filter_(filter) {}
Decoder::~Decoder() = default;

Event Decoder::decode(std::string_view line, bool may_be_cut) {
  try {
    return with_text_repair(line, [&](std::string_view text) { return read({text, filter_, *parser_}, may_be_cut); });
  } catch (const simdjson::simdjson_error& fault) {
    return bad_line(fault);
  }
}

}  // namespace sparkwatch::events
