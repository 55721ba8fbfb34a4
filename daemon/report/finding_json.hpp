#pragma once

#include <string>

#include "model/finding.hpp"
#include "report/page_json.hpp"

namespace sparkwatch {

std::string finding_json(const Finding& finding);

// With what the pages need besides.
std::string finding_json(const Finding& finding, const PageContext& context, int64_t query_key, Timestamp observed_at);

}  // namespace sparkwatch
