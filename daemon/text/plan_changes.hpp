#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/query.hpp"

namespace sparkwatch {

// What adaptive execution did between the two plans, as printable phrases: joins that it replaced or removed, skewed
// partitions that it split, and shuffle reads that it coalesced or made local.
std::vector<std::string> adaptive_changes(const Plan& initial, const Plan& latest);

// The same from an execution's initial plan, which it parses, to its final one. Empty if AQE was not used.
std::optional<std::vector<std::string>> adaptive_changes(const Query& query);

// "3 shuffles, 1 broadcast; 2 reuses of these"
std::string exchange_counts(const Plan& plan);

}  // namespace sparkwatch
