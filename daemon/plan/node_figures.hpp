#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/plan.hpp"

// The few figures that every view of an operator wants, whatever its metrics are called. Empty means not reported.
namespace sparkwatch {

// The children that feed it rows, without its subqueries.
std::span<const NodeIndex> inputs_of(const Plan& plan, NodeIndex node);

// Whether its records are whole batches, and so say nothing of its rows.
bool shuffles_batches(const Node& shuffle);

// Rows by its own metrics; for a shuffle, the rows written.
std::optional<int64_t> own_rows(const Node& node);

// Its own time over all tasks. A codegen group has none, since its duration includes waiting for its inputs.
std::optional<int64_t> own_time_ms(const Node& node);

// The files that it read or wrote, or the data that it shuffled or broadcast.
std::optional<int64_t> own_bytes(const Node& node);

// The in-memory size of what it spilled, or the size on disk where an engine gives no other.
std::optional<int64_t> own_spill_bytes(const Node& node);

// Whether only the tasks that write a shuffle report it.
bool is_shuffle_write_metric(const Metric& metric);

}  // namespace sparkwatch
