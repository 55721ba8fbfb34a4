#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "plan/operators.hpp"

// Changes to a job's code that spread a hot key over several tasks and keep the job's result. `keys` is the key as a
// sentence names it, and `pieces` the number of tasks.
namespace sparkwatch {

// A hash, because a shuffle by a random number can lose or repeat rows when a task is retried.
std::string salt_phrase(int64_t pieces);

std::string join_rewrite(const Join& join, Side hot_side, std::string_view keys, int64_t pieces);
std::string aggregate_rewrite(std::string_view keys, int64_t pieces);
// `keys` is empty for a window without PARTITION BY.
std::string window_rewrite(const Window& window, std::string_view keys);

// For the operator that needs all rows in one partition.
std::string single_partition_rewrite(const Node& node);

}  // namespace sparkwatch
