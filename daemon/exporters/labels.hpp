#pragma once

#include <string>

#include "exporters/options.hpp"
#include "model/job.hpp"
#include "model/query.hpp"

namespace sparkwatch {

// Without a final slash.
std::string base_url(const std::string& url);

}  // namespace sparkwatch
