#pragma once

#include <string>

#include "model/finding.hpp"
#include "report/page_json.hpp"

namespace sparkwatch {

std::string finding_json(const Finding& finding);

// With what the pages need besides.
std::string finding_json(const Finding& finding, const PageContext& context, int64_t query_key, Timestamp observed_at);

// What a search looks through, in lower case.
std::string searchable_text(const Finding& finding, const Application& application);
std::string ascii_lower(std::string text);

}  // namespace sparkwatch
