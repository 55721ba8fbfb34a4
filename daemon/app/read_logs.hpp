#pragma once

#include <span>
#include <string>
#include <vector>

#include "app/console.hpp"
#include "pipeline/batch.hpp"

namespace sparkwatch {

// Reads each log once, with progress and problems on the console. Returns the inputs that could not be read.
std::vector<InputProblem> read_logs(std::span<const std::string> paths, const AnalysisOptions& options,
                                    Console& console, const decltype(BatchHandlers::open)& open,
                                    const decltype(BatchHandlers::wants)& wants = {});

}  // namespace sparkwatch
