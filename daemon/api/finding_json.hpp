#pragma once

#include <string>

#include "api/page_json.hpp"
#include "model/finding.hpp"

namespace sparkwatch {

std::string finding_json(const Finding& finding);

// With what the pages need besides.
std::string finding_json(const Finding& finding, const PageContext& context, int64_t query_key, Timestamp observed_at);

}  // namespace sparkwatch
