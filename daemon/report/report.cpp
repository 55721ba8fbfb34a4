#include "report/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kSkippedLinesShown = 10;

}  // namespace

std::string unread_sentence(const InputProblem& problem) {
  return fmt::format("Could not read {}: {}.", problem.path, problem.cause);
}

std::vector<std::string> Report::unread_sentences() const {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> sentences;
  for (size_t index = 0; index < std::min(unread.size(), kMostNamed); ++index)
    sentences.push_back(unread_sentence(unread[index]));
  if (unread.size() > kMostNamed)
    sentences.push_back(counted(unread.size() - kMostNamed, "more input") + " could not be read.");
  return sentences;
}

void Section::on_skipped_line(const SkippedLine& line, Position /*position*/) {
  if (first_skipped_.size() < kSkippedLinesShown) first_skipped_.push_back(line);
}

void Section::on_earlier_logs_done() {
  has_turn_ = true;
  emit(separator(report_.applications == 0));
  waiting_.drain(report_.outlet.write);
}

void Section::finish(const Run& run) {
  for (const SkippedLine& line : first_skipped_) {
    report_.outlet.warn(fmt::format("{}:{}: line skipped: {}", line.file, line.line,
                                    line.detail.empty() ? name_of(line.reason) : line.detail));
  }
  if (const int64_t more = run.skipped_lines - std::ssize(first_skipped_); more > 0) {
    report_.outlet.warn(fmt::format("{}: {} skipped", path_, counted(more, "more line")));
  }
  conclude(run);
  ++report_.applications;
  report_.incomplete_runs += is_complete(run) ? 0 : 1;
}

void Section::emit(std::string_view text) {
  if (has_turn_) {
    report_.outlet.write(text);
  } else {
    waiting_.append(text);
  }
}

void Section::warn_of_gaps(const Run& run) const {
  for (const std::string& gap : run.gaps) report_.outlet.warn(fmt::format("{}: {}", path_, gap));
}

std::string Section::heading(const Run& run, bool is_read_whole) const {
  return fmt::format("{}\n{}\n", run_title(run, path_, terminal()),
                     wrapped(run_facts(run, is_read_whole), terminal().width, 0));
}

}  // namespace sparkwatch
