#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.hpp"
#include "text/terminal.hpp"

// An application in words. All of it is printable, but for the sentences on its gaps.
namespace sparkwatch {

// Its name, and its log's path.
std::string run_title(const Run& run, std::string_view path, const Terminal& terminal);
// Its id, user and Spark version, and how it ended if its log was read to the end.
std::string run_facts(const Run& run, bool is_read_whole);

// "completed in 9m 12s", "failed after 3 s" or "no end after 2h 5m".
std::string outcome_text(Status status, int64_t duration_ms);

// It was read whole, and it and all its queries completed. Only then does a lack of findings mean that all is well.
bool is_complete(const Run& run);

// Why a report on it may be missing something.
std::vector<std::string> gap_sentences(const Run& run);
std::string gap_lines(std::string_view label, const std::vector<std::string>& sentences, const Terminal& terminal);

}  // namespace sparkwatch
