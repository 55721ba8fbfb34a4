#pragma once

#include <string_view>

#include "model/query.hpp"

namespace sparkwatch {

// How the function of a `foreachBatch` reads its batch.
constexpr std::string_view kBatchScanName = "Scan ExistingRDD";

// Puts the stream's own operators under that scan, if the query ran them. Returns the scan, or kNoNode. It works on
// the bare tree, before the graph is built.
NodeIndex graft_stream_plan(Plan& plan, const Query& query);

}  // namespace sparkwatch
