#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/batch.hpp"
#include "report/finding_ledger.hpp"
#include "report/spool.hpp"
#include "text/run_text.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {

struct Outlet {
  Sink write;  // results
  Sink warn;   // one sentence about the input
  Terminal terminal;
};

// "Could not read logs/app-1: the file is empty."
std::string unread_sentence(const InputProblem& problem);

// What a command prints for a batch of logs: a section for each, and an ending.
class Report {
 public:
  explicit Report(Outlet destination) : outlet(std::move(destination)) {}
  virtual ~Report() = default;

  // From any thread.
  virtual std::unique_ptr<BatchReceiver> open(const std::string& log_path) = 0;
  virtual void close() = 0;

  // For the first few inputs that could not be read, and one for the rest.
  [[nodiscard]] std::vector<std::string> unread_sentences() const;
  // Whether a lack of findings would mean that all is well.
  [[nodiscard]] bool is_all_clear() const { return unread.empty() && incomplete_runs == 0; }

  // Sections use these only in their turn.
  const Outlet outlet;
  int64_t applications = 0;  // finished so far
  int64_t incomplete_runs = 0;
  FindingTally findings;

  // The inputs that could not be read. Filled in before `close`.
  std::vector<InputProblem> unread;
};

// One log's part of a report. It holds its output back until its turn, and says which lines were skipped.
class Section : public BatchReceiver {
 public:
  Section(Report& whole, std::string path) : report_(whole), path_(std::move(path)) {}

  void on_stage(const Run& /*run*/, const StageSummary& /*stage*/, Position /*position*/) override {}
  void on_skipped_line(const SkippedLine& line, Position position) final;
  void on_earlier_logs_done() final;
  void finish(const Run& run) final;

 protected:
  // What to write before the section.
  [[nodiscard]] virtual std::string_view separator(bool first) const { return first ? "" : "\n"; }
  virtual void conclude(const Run& run) = 0;

  void emit(std::string_view text);
  void warn_of_gaps(const Run& run) const;
  // The application's name, id, user, Spark version and state, on two lines.
  [[nodiscard]] std::string heading(const Run& run, bool is_read_whole = true) const;
  [[nodiscard]] Report& report() const { return report_; }
  [[nodiscard]] const Terminal& terminal() const { return report_.outlet.terminal; }

 private:
  Report& report_;
  std::string path_;
  bool has_turn_ = false;
  Spool waiting_;
  std::vector<SkippedLine> first_skipped_;
};

}  // namespace sparkwatch
