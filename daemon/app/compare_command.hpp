#pragma once

#include <string>

#include "app/command_line.hpp"
#include "pipeline/receiver.hpp"

namespace sparkwatch {

// Returns the exit status.
int run_compare(const std::string& before_path, const std::string& after_path, AnalysisOptions options,
                const Invocation& given);

}  // namespace sparkwatch
