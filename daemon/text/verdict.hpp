#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "model/run.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {

// A root finding, as far as the verdict names it.
struct Headline {
  std::string kind;
  std::string summary;
  double lost_seconds = 0;
  double lost_core_seconds = 0;
};

// "18 core-minutes", "4.2 core-hours"
std::string core_time_text(int64_t core_ms);

// "3m 10s and 4.2 core-hours", without a part that is next to nothing.
std::string saving_text(int64_t ms, int64_t core_ms);

// What the fixes would save together and the few that matter most, and then where the cores and the memory went.
std::string verdict_text(const Run& run, std::span<const Headline> roots, const Terminal& terminal);

// Whether most of a run's cores were idle, or it mostly had none. That is no all-clear, even without a finding.
bool was_mostly_idle(const Run& run);

}  // namespace sparkwatch
