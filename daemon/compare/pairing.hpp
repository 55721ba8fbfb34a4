#pragma once

#include <vector>

#include "compare/profile.hpp"

namespace sparkwatch::compare {

// One of the two is null for a query that only one side has.
struct QueryPair {
  const QueryProfile* before = nullptr;
  const QueryProfile* after = nullptr;

  [[nodiscard]] bool is_paired() const { return before != nullptr && after != nullptr; }
  [[nodiscard]] const QueryProfile& latest() const { return after != nullptr ? *after : *before; }
  // These two are for a paired query.
  [[nodiscard]] Trend trend(const MeasureInfo& info) const;
  [[nodiscard]] bool data_went(Trend direction) const;
};

// Every query once: by its shape, and failing that with the most similar one that is left, since a fix often changes
// a query a little. In the order of `after`, and then the rest of `before`.
std::vector<QueryPair> pair_queries(const Profile& before, const Profile& after);

// Also true if neither names a table.
bool share_a_table(const QueryProfile& left, const QueryProfile& right);

}  // namespace sparkwatch::compare
