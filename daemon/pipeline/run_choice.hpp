#pragma once

#include <string>

#include "pipeline/receiver.hpp"
#include "watcher/layout.hpp"

namespace sparkwatch {

// The application id in a file name as Spark makes them, with an attempt and a codec. Empty for any other name.
std::string id_in_file_name(const std::string& path);

// Whether the log's application has this id, name or `app_name`. It goes by the file's name where that settles it, and
// otherwise reads as far as the application's start. A log that cannot be read may be the one, so it is chosen.
bool is_log_of(const std::string& id_or_name, const LogLocation& log, const AnalysisOptions& options);

}  // namespace sparkwatch
