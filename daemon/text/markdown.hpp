#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "model/finding.hpp"

// Markdown for a comment on a pull request. Text from a log makes no markup, link or mention in it.
namespace sparkwatch {

// Shows as it is, on one line. Long text is cut.
std::string markdown_escaped(std::string_view text);
// The same, but what stands in backquotes is set as code.
std::string markdown_sentence(std::string_view text);
// Lines of printable text, folded away under a title.
std::string markdown_details(std::string_view title, const std::string& lines);

// A list item, with the first piece of advice under it. `lead` goes before the severity.
std::string finding_markdown(const Finding& finding, std::string_view lead = "");

// GitHub refuses a comment of over 65,536 characters.
constexpr size_t kCommentBytes = 60'000;

}  // namespace sparkwatch
