#include "report/application_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/units.hpp"

namespace sparkwatch {

std::string application_title(const Application& application, std::string_view path, const Terminal& terminal) {
  const std::string name = printable(application.name.empty() ? "unnamed application" : application.name);
  return terminal.paint(Ink::bold, name) + " " + terminal.paint(Ink::faint, "(" + printable(path) + ")");
}

std::string application_facts(const Application& application, bool is_read_whole) {
  std::vector<std::string> facts;
  if (!application.id.empty()) facts.push_back(application.id);
  if (application.attempt) facts.push_back("attempt " + *application.attempt);
  if (!application.user.empty()) facts.push_back("run by " + application.user);
  if (!application.spark_version.empty()) facts.push_back("Spark " + application.spark_version);
  if (is_read_whole) {
    facts.push_back(outcome_text(application.status, application.latest_event_at - application.started_at));
  }
  return printable(fmt::to_string(fmt::join(facts, ", ")));
}

std::string outcome_text(Status status, int64_t duration_ms) {
  const char* outcome = status == Status::completed ? "completed in"
                        : status == Status::failed  ? "failed after"
                                                    : "no end after";
  return fmt::format("{} {}", outcome, format_duration(std::max<int64_t>(duration_ms, 0)));
}

std::vector<std::string> gap_sentences(const Application& application) {
  std::vector<std::string> sentences = application.gaps;
  if (application.skipped_lines > 0)
    sentences.push_back(counted(application.skipped_lines, "line") + " could not be read.");
  return sentences;
}

std::string gap_lines(std::string_view label, const std::vector<std::string>& sentences, const Terminal& terminal) {
  std::string text;
  for (const std::string& sentence : sentences) {
    text += fmt::format("{} {}\n", terminal.paint(Ink::yellow, label),
                        wrapped(printable(sentence), terminal.width, label.size() + 1));
  }
  return text;
}

}  // namespace sparkwatch
