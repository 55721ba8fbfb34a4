#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "api/page_json.hpp"
#include "model/finding.hpp"
#include "model/query.hpp"

// An execution as the pages show it, rendered while its plan and tasks are at hand.
namespace sparkwatch {

// A query's key. It tells an application's executions and its jobs without SQL from each other.
int64_t unit_of(const Query& query);

Timestamp observed_at(const Finding& finding, const Query& query);

// Needs no plan.
QueryRow query_row(const Run& run, const Query& query);

// The members that its own page has besides its row's. The findings' node and stage ids must be this execution's.
std::string query_page(const PageContext& context, const Query& query, std::span<const Finding> findings);

}  // namespace sparkwatch
