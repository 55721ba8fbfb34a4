#include "text/run_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/units.hpp"

namespace sparkwatch {

std::string run_title(const Run& run, std::string_view path, const Terminal& terminal) {
  const std::string name = printable(run.name.empty() ? "unnamed application" : run.name);
  return terminal.paint(Colour::bold, name) + " " + terminal.paint(Colour::faint, "(" + printable(path) + ")");
}

std::string run_facts(const Run& run, bool is_read_whole) {
  std::vector<std::string> facts;
  if (!run.id.empty()) facts.push_back(run.id);
  if (run.attempt) facts.push_back("attempt " + *run.attempt);
  if (!run.user.empty()) facts.push_back("run by " + run.user);
  if (!run.spark_version.empty()) facts.push_back("Spark " + run.spark_version);
  if (is_read_whole) {
    facts.push_back(outcome_text(run.status, run.latest_event_at - run.started_at));
  }
  return printable(fmt::to_string(fmt::join(facts, ", ")));
}

std::string outcome_text(Status status, int64_t duration_ms) {
  const char* outcome = status == Status::completed ? "completed in"
                        : status == Status::failed  ? "failed after"
                                                    : "no end after";
  return fmt::format("{} {}", outcome, format_duration(std::max<int64_t>(duration_ms, 0)));
}

std::vector<std::string> gap_sentences(const Run& run) {
  std::vector<std::string> sentences = run.gaps;
  if (run.skipped_lines > 0) sentences.push_back(counted(run.skipped_lines, "line") + " could not be read.");
  return sentences;
}

bool is_complete(const Run& run) {
  return run.status == Status::completed && run.summary.failed_queries == 0 && gap_sentences(run).empty();
}

std::string gap_lines(std::string_view label, const std::vector<std::string>& sentences, const Terminal& terminal) {
  std::string text;
  for (const std::string& sentence : sentences) {
    text += fmt::format("{} {}\n", terminal.paint(Colour::yellow, label),
                        wrapped(printable(sentence), terminal.width, label.size() + 1));
  }
  return text;
}

}  // namespace sparkwatch
