#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/account.hpp"
#include "model/error.hpp"
#include "model/job.hpp"
#include "model/run_charts.hpp"
#include "model/stage.hpp"
#include "model/stream.hpp"
#include "model/summary.hpp"

namespace sparkwatch {

// Spark properties. Only tuning settings and the ones that the user maps to labels are ever kept.
using Properties = std::map<std::string, std::string, std::less<>>;

struct Executor {
  std::string id;
  std::string host;
  int32_t cores = 0;
  int64_t heap_bytes = 0;    // that it asked for; 0 if the log does not say
  int64_t memory_bytes = 0;  // the heap and all that is allocated beside it
  Timestamp added_at = 0;    // 0 if that event is missing
  Timestamp first_task_at = 0;
  std::optional<Timestamp> removed_at;
  MemoryPeak peak;
};

struct ExecutorLoss {
  Timestamp time = 0;
  Failure failure;
  int32_t executor = 0;  // into Run::executors
};

// The cores of all executors, from this time on.
struct CoreCount {
  Timestamp from = 0;
  int64_t cores = 0;
};

enum class SkipReason : uint8_t { malformed, too_long, too_deep };

const char* name_of(SkipReason reason);

struct SkippedLine {
  std::string file;
  int64_t line = 0;  // from 1, within the file
  SkipReason reason = SkipReason::malformed;
  std::string detail;  // never quotes the line
};

struct Run {
  std::string id;  // empty, like the name, if the log has no start event
  std::optional<std::string> attempt;
  std::string name;
  Job job;
  std::string user;
  std::string spark_version;
  Status status = Status::running;
  Timestamp started_at = 0;  // failing a start event, the log's first timestamp
  Timestamp latest_event_at = 0;
  Properties properties;
  std::vector<Executor> executors;
  std::vector<ExecutorLoss> lost_executors;  // not the ones that were let go for being idle

  std::vector<CoreCount> cores;  // in order of time
  Account account;               // as of the latest review of the whole run
  bool serves_users = false;     // a Thrift or Connect server
  RunSummary summary;
  RunCharts charts;
  std::map<std::string, Stream> streams;  // by id
  std::vector<RunFailure> failures;       // of its streams, and then its own
  bool was_retried = false;               // a later attempt of its application is known

  int64_t skipped_lines = 0;
  // Sentences on why the report may be missing something: the log is cut off, a part is gone, a limit was passed.
  std::vector<std::string> gaps;

  [[nodiscard]] int64_t duration_ms() const { return latest_event_at - started_at; }
  [[nodiscard]] bool has_ended() const { return status == Status::completed || status == Status::failed; }
  // Adds to `gaps`, once, and up to a limit.
  void note_gap(std::string sentence);

  // Tells this run from another that later takes the same file name. Settled before any stage or execution is reported.
  [[nodiscard]] std::string identity() const;
  // A shell or a notebook, in which a person decides when the next query starts.
  [[nodiscard]] bool is_shell() const;
  // True if the version is unknown.
  [[nodiscard]] bool spark_at_least(int major, int minor) const;
};

}  // namespace sparkwatch
