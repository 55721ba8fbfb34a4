#pragma once

#include <memory>
#include <string>

#include "compare/profile.hpp"
#include "pipeline/batch.hpp"

namespace sparkwatch::compare {

// Adds a log to `whole` when the log finishes.
std::unique_ptr<BatchReceiver> profiler(Profile& whole, const std::string& log_path);

}  // namespace sparkwatch::compare
