#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "model/query.hpp"
#include "model/summary.hpp"

namespace sparkwatch {

// The one place where a run's stages and queries are added up.
class Summariser {
 public:
  Summariser(RunSummary& summary, size_t max_shapes) : summary_(summary), max_shapes_(max_shapes) {}

  void add_stage(const StageSummary& stage);
  // Of a query that has its final plan. If shapes are kept, it gives the query its shape.
  void add_query(Query& query);

 private:
  Workload workload_of(const Query& query);
  void add_to_shape(Query& query, const Workload& work);

  RunSummary& summary_;
  size_t max_shapes_;
  std::map<int32_t, std::weak_ptr<Stage>> counted_stages_;
  Timestamp latest_start_ = 0;
};

}  // namespace sparkwatch
