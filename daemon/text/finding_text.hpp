#pragma once

#include <string>

#include "pipeline/receiver.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {

// The lines that say where a finding is, and show the operators there.
struct FindingSite {
  std::string text;
  size_t gutter = 0;
};
FindingSite finding_site(const Finding& finding, const Run& run, const Query& query, const Terminal& terminal);

// A finding laid out like a compiler's diagnostic, ending in a newline. It shows the operators around the finding's
// node if the review is of the finding's own execution, and has its plan.
std::string finding_text(const Finding& finding, const Review& review, const Terminal& terminal);
std::string finding_text(const Finding& finding, const Run& run, const Query& query, const Terminal& terminal);
std::string finding_text(const Finding& finding, const FindingSite& site, const Terminal& terminal);

// The shorter, indented form, without its place or plan: "   led to " and then its headline.
std::string brief_finding_text(const Finding& finding, std::string_view lead, Colour lead_colour,
                               const Terminal& terminal);

// "about 3m 10s and 4.2 core-hours", or empty if there is nothing to say.
std::string cost_text(const Finding& finding);

// "1 critical, 2 warnings, 4 info"
std::string tally_text(const FindingTally& tally, bool is_all_clear, const Terminal& terminal);

Colour colour_of(Severity severity);

}  // namespace sparkwatch
