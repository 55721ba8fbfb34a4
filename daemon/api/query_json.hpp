#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "api/json_writer.hpp"
#include "api/links.hpp"
#include "model/finding.hpp"
#include "model/query.hpp"
#include "store/query_table.hpp"

// An execution as the pages show it, rendered while its plan and tasks are at hand.
namespace sparkwatch {

constexpr size_t kMostListed = 200;  // of a run's slowest queries, and of its worst findings

Timestamp observed_at(const Finding& finding, const Query& query);

// Its row and its stages, which need no plan.
QueryChange query_rows(const Run& run, const Query& query);

// Adds all but `id` and `attempt` to the open object.
JsonWriter& add_stage_row(JsonWriter& json, int64_t query_key, const StageRow& stage);

// The members that its own page has besides its row's. The findings' node and stage ids must be this execution's.
std::string query_page(const Run& run, const HistoryLinks& history, const Query& query,
                       std::span<const Finding> findings);

}  // namespace sparkwatch
