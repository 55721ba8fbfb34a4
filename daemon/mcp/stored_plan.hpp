#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sparkwatch::mcp {

// The state keeps a plan only as `query_answer` gives it. This is that JSON as an outline, from the root or from
// `top_node`. Throws std::invalid_argument if the plan has no such operator.
std::string stored_plan_text(std::string_view query_json, std::optional<int64_t> top_node);

}  // namespace sparkwatch::mcp
