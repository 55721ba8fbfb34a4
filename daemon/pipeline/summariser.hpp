#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>

#include "model/fix.hpp"
#include "model/query.hpp"
#include "model/summary.hpp"

namespace sparkwatch {

// The one place where a run's stages and queries are added up.
class Summariser {
 public:
  Summariser(Run& run, size_t max_shapes) : run_(run), summary_(run.summary), max_shapes_(max_shapes) {}

  void add_stage(const StageSummary& stage);
  // Of a query that has its final plan. If shapes are kept, it gives the query its shape.
  void add_query(Query& query);

 private:
  Workload workload_of(const Query& query);
  void add_open_period(Period period);
  void add_to_shape(Query& query, const Workload& work);

  const Run& run_;
  RunSummary& summary_;
  size_t max_shapes_;
  std::map<int32_t, std::weak_ptr<Stage>> counted_stages_;
  std::deque<Period> open_periods_;  // the latest in which a query was open, in order and apart
  Timestamp latest_start_ = 0;
};

}  // namespace sparkwatch
