#include "text/markdown.hpp"

#include <fmt/format.h>

#include <sstream>

#include "model/text.hpp"
#include "text/finding_text.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kLongestSentence = 600;

std::string without_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool starts_link = letter == '.' && escaped.ends_with("www");
    if (starts_link || contains("\\`*_[]<>|&#~!@$:", {&letter, 1})) escaped += '\\';
    escaped += letter;
    // GitHub looks for `@user` and `#12` after it has undone the escapes, so a word joiner breaks them up.
    if (letter == '@' || letter == '#') escaped += "&#8288;";
  }
  return escaped;
}

}  // namespace

std::string markdown_escaped(std::string_view text) {
  return without_markup(clipped(printable(text), kLongestSentence));
}

std::string markdown_sentence(std::string_view text) {
  const std::string line = clipped(printable(text), kLongestSentence);
  std::string markdown;
  std::string_view rest = line;
  for (;;) {
    const size_t open = rest.find('`');
    const size_t close = open == std::string_view::npos ? open : rest.find('`', open + 1);
    // Backquotes in a row would be one longer delimiter.
    if (close == std::string_view::npos || close == open + 1 || rest.substr(close + 1).starts_with('`')) break;
    markdown += without_markup(rest.substr(0, open)).append(rest.substr(open, close + 1 - open));
    rest.remove_prefix(close + 1);
  }
  return markdown + without_markup(rest);
}

std::string markdown_details(std::string_view title, const std::string& lines) {
  // Nothing in an indented block can end it, as backquotes could a fenced one.
  std::string text = fmt::format("<details><summary>{}</summary>\n\n", title);
  std::istringstream rest(lines);
  for (std::string line; std::getline(rest, line);) text += line.empty() ? "\n" : "    " + line + "\n";
  return text + "\n</details>\n";
}

std::string finding_markdown(const Finding& finding, std::string_view lead) {
  std::string text = fmt::format("- **{}{}** `{}`: {}", lead, name_of(finding.severity), finding.kind,
                                 markdown_sentence(finding.summary));
  if (finding.execution_id) text += fmt::format(" (execution {})", *finding.execution_id);
  if (!finding.accepted.empty()) return text + "\n  - Accepted: " + markdown_escaped(finding.accepted) + "\n";
  if (const std::string cost = cost_text(finding); !cost.empty()) text += "\n  - Cost: " + cost;
  if (!finding.advice.empty()) text += "\n  - Fix: " + markdown_sentence(finding.advice.front().text);
  return text + "\n";
}

}  // namespace sparkwatch
