#include "detectors/advice/rewrites.hpp"

#include <fmt/format.h>

#include "plan/join_semantics.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {

std::string salt_phrase(int64_t pieces) {
  return fmt::format("a salt (`pmod(hash(...), {})` of columns that differ from row to row)", pieces);
}

// Salting repeats the other side's rows. That is harmless only if each copy shows in the result through its matches
// alone: not if it is kept without one, or once for any number of them.
std::string join_rewrite(const Join& join, Side hot_side, std::string_view keys, int64_t pieces) {
  if (hot_side == Side::right && only_tests_for_a_match(join)) {
    return fmt::format(
        "this join asks only whether a match exists, so select just {}{} from the right side, and make those rows "
        "distinct before the join",
        keys, join.condition.empty() ? "" : " and the columns of the join's condition");
  }
  const std::string salting =
      fmt::format("add to the {} side's key {}, and repeat the {} side's rows once for each salt", name_of(hot_side),
                  salt_phrase(pieces), name_of(other(hot_side)));
  if (!keeps_unmatched(join, other(hot_side))) return fmt::format("salt the hot values of {}: {}", keys, salting);
  return fmt::format(
      "salting this join as it stands would add rows, so make it {} join and union it with the {} side's unmatched "
      "rows, from an anti join against the distinct values that the join compares; then {}",
      keeps_unmatched(join, hot_side) ? fmt::format("a {} outer", name_of(hot_side)) : "an inner",
      name_of(other(hot_side)), salting);
}

std::string aggregate_rewrite(std::string_view keys, int64_t pieces) {
  return fmt::format(
      "if partial results can be combined, as sums, counts and sets can but medians cannot, aggregate twice: first by "
      "{0} and {1}, then by {0} alone",
      keys, salt_phrase(pieces));
}

// A further column in PARTITION BY would start each total and each rank again.
std::string window_rewrite(const Window& window, std::string_view keys) {
  if (window.order.empty()) {
    return keys.empty() ? "compute the window's values with an aggregate, and cross join its one row to the data"
                        : fmt::format(
                              "compute the window's values with a GROUP BY on {}, and join them back with `<=>`, "
                              "which keeps null keys",
                              keys);
  }
  return fmt::format(
      "for a running total or a rank, cut {} into ranges of the ORDER BY column, run the window within each range, and "
      "add the total or the row count of the ranges before it; to pick one row, use `max_by` or `min_by` in an "
      "aggregate",
      keys.empty() ? "the rows" : fmt::format("the rows of each {}", keys));
}

std::string single_partition_rewrite(const Node& node) {
  if (node.role == Role::window) return window_rewrite(read_window(node), "");
  if (node.role == Role::aggregate) {
    return "aggregate by a key first and then combine the results; or, if an approximate answer will do, use a "
           "function such as `approx_percentile`";
  }
  if (is_coalesce(node)) {
    return "if several files will do, drop the `coalesce(1)`; otherwise use `repartition(1)`, so that the work before "
           "it runs in parallel, and sort after it if the rows' order matters";
  }
  return "if several files will do, drop the `repartition(1)`; a large LIMIT also takes one task, so drop it if it "
         "cuts "
         "nothing off";
}

}  // namespace sparkwatch
