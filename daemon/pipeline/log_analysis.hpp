#pragma once

#include <cstdint>
#include <stdexcept>

#include "detectors/driver_silence.hpp"
#include "detectors/history.hpp"
#include "pipeline/event_stream.hpp"
#include "pipeline/receiver.hpp"
#include "pipeline/reviewer.hpp"
#include "reconstructor/event_redactor.hpp"
#include "reconstructor/reconstructor.hpp"
#include "watcher/log_reader.hpp"

namespace sparkwatch {

class NotALog : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One reading of one log, from its bytes to its receiver. A finished log is a live one that has stopped growing.
// After an exception it can only be thrown away.
class LogAnalysis {
 public:
  LogAnalysis(const LogLocation& log, const AnalysisOptions& options, LogReceiver& receiver);

  // Throws SourceError, or NotALog.
  ReadProgress advance(const ReadOptions& options);

  // What only `watch` can know as it lets a log go.
  struct Closing {
    bool gives_up = false;             // if the log has no end
    std::optional<int64_t> silent_ms;  // if Spark writes the log directly, so that its silence means something
    bool was_retried = false;
  };

  // Reports what has not ended as far as it goes. Call it once the reader has finished.
  void close(const Closing& closing);
  void close() { close({}); }

  // Judges the run as far as it has been read.
  void review_run();

  DriverSilence judge_driver(int64_t log_silent_ms);
  [[nodiscard]] bool has_failed() const { return reconstructor_.has_failed(); }

  // Looks for stages that have been silent too long, given how long the log itself has been. True if it found one.
  bool review_silence(int64_t log_silent_ms);
  OpenRun open_run(int64_t log_silent_ms);

  void note_gap(std::string sentence) { run_.note_gap(std::move(sentence)); }

  [[nodiscard]] LogReader& reader() { return reader_; }
  [[nodiscard]] const Run& run() const { return run_; }
  [[nodiscard]] bool has_events() const { return good_lines_ > 0; }

 private:
  void apply(EventBatch& batch);
  void refuse_other_files(const EventBatch& batch) const;
  void note_lost_driver(int64_t log_silent_ms);

  events::PropertyFilter filter_;
  LogReceiver& receiver_;
  LogReader reader_;
  Run run_;
  Reviewer reviewer_;
  EventRedactor redactor_;
  Reconstructor reconstructor_;
  std::optional<int64_t> part_;
  int64_t lines_before_ = 0;  // in the current part
  int64_t good_lines_ = 0;
};

}  // namespace sparkwatch
