#include "events/errors.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "events/failures.hpp"
#include "model/text.hpp"

namespace sparkwatch::events {
namespace {

constexpr size_t kLongestErrorRead = size_t{256} << 10;
constexpr size_t kMostErrorLines = 40;
constexpr auto kAsBytes = RE2::Latin1;

struct ErrorLines {
  std::string text;
  std::string python_class;
};

// Of a Python traceback, the innermost file and line stay. Source code and Spark's quotes of SQL go, since a fragment
// can hold a secret without the name by which it would be masked.
ErrorLines without_frames(std::string_view text) {
  static const RE2 kRaised(R"(^([A-Za-z_][\w.]{0,99})(?::|$))", kAsBytes);
  std::vector<std::string_view> kept;
  ErrorLines lines;
  std::string_view frame;
  bool in_traceback = false;
  bool in_sql = false;
  while (!text.empty() && kept.size() < kMostErrorLines) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    in_sql = line.starts_with("== SQL") || (in_sql && !line.starts_with('\t'));
    if (const size_t start = line.find("Traceback (most recent call last):"); start != std::string_view::npos) {
      in_traceback = true;
      line = line.substr(0, start);
    } else if (in_sql || line.starts_with('\t') || line.starts_with("Driver stacktrace:")) {
      continue;
    } else if (line.starts_with("  File \"") || (in_traceback && line.starts_with(' '))) {
      in_traceback = true;
      if (line.starts_with("  File \"")) frame = trimmed(line);
      continue;
    } else if (std::string name;
               std::exchange(in_traceback, false) && RE2::PartialMatch({line.data(), line.size()}, kRaised, &name)) {
      // These only carry an error of the JVM's.
      if (!name.starts_with("py4j.") && !name.starts_with("pyspark.errors.exceptions.captured."))
        lines.python_class = name;
    }
    for (const std::string_view each : {trimmed(line), in_traceback ? "" : std::exchange(frame, {})}) {
      if (!each.empty() && std::ranges::find(kept, each) == kept.end()) kept.push_back(each);
    }
  }
  for (const std::string_view line : kept) lines.text.append(lines.text.empty() ? "" : "\n").append(line);
  return lines;
}

// The first that says more than that something inside it failed.
std::string first_telling_name(const std::string& text, const RE2& pattern) {
  static const RE2 kWrapper(
      R"(STREAM_FAILED|FOREACH_\w+|PYTHON_EXCEPTION|TASK_WRITE_FAILED|_LEGACY_\w+|)"
      R"(.*\.(Spark|StreamingQuery|Python|Py4J|Execution|ForeachBatchUserFunc)Exception|.*\.Py4JJavaError)");
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, pattern, &name);) {
    if (!RE2::FullMatch(name, kWrapper)) return name;
  }
  return "";
}

std::string name_of_error(const ErrorLines& lines) {
  static const RE2 kErrorClass(R"((?:^|(?:Exception|Error|exception): )\[([A-Z_][A-Z0-9_.]{2,99})\])", kAsBytes);
  static const RE2 kJavaClass(R"((?:^|[\s:])((?:[a-z]\w*\.){2,}[\w$]{0,80}(?:Exception|Error|OOM))\b)", kAsBytes);
  std::string name = lines.python_class;
  if (name.empty()) name = first_telling_name(lines.text, kErrorClass);
  if (!name.empty() && lines.python_class.empty()) return name;
  if (name.empty()) name = first_telling_name(lines.text, kJavaClass);
  return name.substr(name.rfind('.') + 1);
}

// A task's own exception, which may say anything, comes only after the words that a stage failed.
bool is_cancellation(std::string_view text) {
  static const RE2 kCancelled(
      R"((?m)(^|Exception: )(\[\w+\] )?((Job|Stage) (\d+ )?cancelled|Cannot call methods on a stopped SparkContext|)"
      R"(SparkContext (has been|was) shut ?down)|\[(SPARK_JOB_CANCELLED|OPERATION_CANCELED)\]|)"
      R"((^|Caused by: )java\.(lang\.InterruptedException|io\.InterruptedIOException|nio\.channels\.ClosedByInterrupt))",
      kAsBytes);
  text = text.substr(0, text.find("due to stage failure"));
  return RE2::PartialMatch({text.data(), text.size()}, kCancelled);
}

}  // namespace

Error error_from_text(std::string_view text) {
  ErrorLines lines = without_frames(text.substr(0, kLongestErrorRead));
  Error error{.cancelled = is_cancellation(lines.text), .name = name_of_error(lines), .message = std::move(lines.text)};
  const std::string_view message = error.message;
  if (contains(message, "spark.driver.maxResultSize") || contains(message, "TaskResultLost")) {
    error.on_driver = Error::OnDriver::results;
    error.kind = contains(message, "TaskResultLost") ? FailureKind::other : FailureKind::out_of_memory;
  } else if (contains(message, "Not enough memory to build and broadcast")) {
    error.on_driver = Error::OnDriver::broadcast;
    error.kind = FailureKind::out_of_memory;
  } else if (const size_t loss = message.find("ExecutorLostFailure"); loss != std::string_view::npos) {
    error.kind = failure_from_executor_loss(message.substr(loss)).value_or(Failure{FailureKind::executor_lost}).kind;
  } else if (contains(message, "FetchFailed")) {
    error.kind = FailureKind::fetch_failed;
  } else {
    const bool lacks_memory = error.name == "UNABLE_TO_ACQUIRE_MEMORY" || error.name.ends_with("OUT_OF_MEMORY");
    error.kind = lacks_memory ? FailureKind::out_of_memory : failure_from_exception(error.name, message).kind;
  }
  return error;
}

}  // namespace sparkwatch::events
