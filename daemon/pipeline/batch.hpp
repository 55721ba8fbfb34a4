#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "pipeline/receiver.hpp"
#include "watcher/layout.hpp"

namespace sparkwatch {

// Receives one log of a batch. Logs are read side by side, so it must not write to anything shared before
// `on_earlier_logs_done`.
class BatchReceiver : public LogReceiver {
 public:
  // Every earlier log has finished. Comes once, before `finish`, and as early as it can.
  virtual void on_earlier_logs_done() = 0;
  virtual void finish(const Run& run) = 0;
};

struct InputProblem {
  std::string path;
  std::string cause;
  bool harmless = false;  // a stray file in a directory of logs, as opposed to input that could not be read
};

// The last two callbacks come from any thread, one at a time.
struct BatchHandlers {
  // From any thread. A log that it turns down is not opened. If it is empty, all are read.
  std::function<bool(const LogLocation&)> wants;
  // From any thread. A log that turns out to be unreadable has its receiver dropped without `on_earlier_logs_done` or
  // `finish`.
  std::function<std::unique_ptr<BatchReceiver>(const std::string& log_path)> open;
  std::function<void(const InputProblem&)> on_problem;
  std::function<void(int64_t done_bytes, int64_t total_bytes)> on_progress;  // of stored bytes; may be empty
};

// Reads each log under `paths` once, to its end, and finishes them in the order given and then by name. An exception
// from a receiver stops the batch and is thrown from here.
void analyze_paths(std::span<const std::string> paths, const AnalysisOptions& options, const BatchHandlers& handlers);

}  // namespace sparkwatch
