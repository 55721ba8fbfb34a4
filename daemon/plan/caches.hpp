#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/plan.hpp"
#include "model/stage.hpp"
#include "plan/expressions.hpp"

// What a plan says of a cached DataFrame. Each function takes a node that scans one.
namespace sparkwatch {

// The same for every scan of one cache, in whichever query. Empty if the log leaves out the cached plan.
std::optional<int64_t> cache_id(const Plan& plan, NodeIndex cache_scan);

// Whether the stage ran the last step of the cached plan.
bool fills_cache(const Plan& plan, NodeIndex cache_scan, const Stage& stage);

// The names of the columns that it reads. Empty if Spark cut the list short.
std::optional<std::vector<std::string>> columns_read(const Node& cache_scan);

struct CachedColumn {
  std::string name;            // as the plan has it, so it can hold literals
  std::string_view attribute;  // "price#7"
  std::string_view formula;    // if the cached plan computes it
  NodeIndex made_at = kNoNode;
  bool is_needed = false;  // by a key, a condition or a formula in the cached plan
};

// None if the plan does not list them all.
std::vector<CachedColumn> columns_cached(const Plan& plan, NodeIndex cache_scan);

}  // namespace sparkwatch
