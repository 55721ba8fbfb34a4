#pragma once

#include <span>
#include <string>

#include "app/console.hpp"
#include "pipeline/batch.hpp"

namespace sparkwatch {

// Reads each log once, with progress and problems on the console. Returns false if some input could not be read.
bool read_logs(std::span<const std::string> paths, const AnalysisOptions& options, Console& console,
               const decltype(BatchHandlers::open)& open);

}  // namespace sparkwatch
