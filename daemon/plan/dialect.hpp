#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "model/plan.hpp"
#include "plan/spark_settings.hpp"

// What Spark, a native engine or a table format calls things. Each has one table in dialects/, which holds only where
// it differs from Spark.
namespace sparkwatch {

struct OperatorName {
  std::string_view part;  // of the first word of a node's name
  Role role;
};

struct MetricName {
  std::string_view name;
  Meaning meaning;
};

struct Vocabulary {
  std::span<const OperatorName> operators;  // the first that fits applies
  std::span<const MetricName> metrics;
};

// A replacement for Spark's own operators.
struct Engine {
  std::string_view name;
  std::span<const std::string_view> signs;  // parts of its operators' names
  Vocabulary vocabulary;
  std::span<const Role> prints_columns_first;  // these operators' own arguments follow a list of columns
  std::string_view scan_filters_label;         // where a scan has no `PushedFilters`
  std::span<const std::string_view> out_of_memory_messages;
  bool shuffles_batches = false;     // a shuffle's records, in its tasks' metrics too, are batches of rows
  bool uses_off_heap = true;         // if Spark's off-heap memory is on
  std::string_view memory_advice;    // otherwise
  std::string_view fallback_advice;  // how to learn why an operator was left to Spark
};

struct TableFormat {
  std::string_view name;
  std::span<const std::string_view> signs;      // parts of the text of its scans and writes
  std::span<const std::string_view> log_signs;  // the same for the scans with which it reads its own log
  Vocabulary vocabulary;
  bool describes_scans = false;  // a scan has `filters=` after its columns, in place of a file scan's attributes
  std::string_view compaction;
  std::string_view clustering;
  std::string_view fewer_files_advice;
  std::string_view split_size;  // what sizes a scan's tasks, if Spark's setting does not
  const SparkSetting* write_partition_size = nullptr;
};

// Fills in each node's role and engine, and the meaning of each of its metrics.
void look_up_names(Plan& plan);

// Null for Spark's own operators.
const Engine* engine_of(const Node& node);

// Of a scan or a write. Null for plain files and for other sources.
const TableFormat* table_format_of(const Node& node);

// Whether all that the query reads is a table format's own log, on behalf of some other query.
bool reads_only_table_log(const Plan& plan);

// Every name under which an operator counts the rows that it gives.
std::span<const std::string_view> row_count_names();

// Whether a task's error says that a native engine could not get memory.
bool reports_native_memory_shortage(std::string_view message);

// What to do when a GPU runs out of memory.
std::string_view gpu_memory_advice();

}  // namespace sparkwatch
