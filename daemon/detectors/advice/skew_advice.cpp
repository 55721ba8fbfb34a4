#include "detectors/advice/skew_advice.hpp"

#include <algorithm>
#include <cmath>

#include "detectors/advice/rewrites.hpp"
#include "detectors/advice/unsplit_join.hpp"
#include "plan/join_semantics.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

struct Case {
  Inspection& inspection;
  const SlowGroup& group;
  const SkewOrigin& origin;
  Candidate& finding;
  std::string keys;
  int64_t pieces;  // that the hot partition should be cut into
};

void advise_on_broadcast(const Case& skew, const Join& join, Side small_side) {
  const Plan& plan = skew.inspection.plan();
  const SparkSettings settings = skew.inspection.settings();
  const NodeIndex shuffle = shuffle_under(plan, skew.origin.node, small_side);
  if (shuffle == kNoNode || !can_broadcast(join.type, small_side)) return;
  const std::optional<int64_t> size = plan[shuffle].total(Meaning::data_size);
  // A hash table takes a few times its rows' size, on the driver and on every executor.
  const int64_t memory = std::min(settings[spark::kDriverMemory], settings[settings.task_heap()]);
  if (!size || *size > std::min(memory / 16, 512 * kMiB)) return;
  const std::string table = table_behind(plan, skew.inspection.names(), shuffle, join.keys(small_side));
  skew.finding.advice.emplace_back(
      fmt::format("broadcast {} ({}) with a BROADCAST hint, so that the hot side is not shuffled by key",
                  named(table, fmt::format("the {} side", name_of(small_side))), format_bytes(*size)));
}

// No change to a join helps while an operator above it brings the hot key's rows together again.
bool advise_on_regrouping(const Case& skew) {
  const Plan& plan = skew.inspection.plan();
  const NodeIndex above = regroups_rows_of(plan, skew.origin.node);
  if (above == kNoNode) return false;
  const std::string_view name = operator_name(plan[above]);
  skew.finding.notes.push_back(fmt::format(
      "the {} above needs each key's rows in one task, so a change to the join alone only moves the skew there", name));
  skew.finding.advice.emplace_back(fmt::format("change the {} first: {}", name,
                                               plan[above].role == Role::window
                                                   ? window_rewrite(read_window(plan[above]), skew.keys)
                                                   : aggregate_rewrite(skew.keys, skew.pieces)));
  return true;
}

void advise_on_join(const Case& skew, Side side) {
  const Join join = read_join(skew.inspection.plan()[skew.origin.node]);
  const UnsplitJoin unsplit = explain_unsplit_join(skew.inspection, skew.group, skew.origin, side);
  const std::string why = fmt::to_string(fmt::join(unsplit.reasons, "; "));
  std::vector<Advice>& advice = skew.finding.advice;
  skew.finding.notes.push_back(fmt::format("AQE did not split it{}: {}", join.skew_split ? " further" : "", why));
  skew.finding.add("why_aqe_did_not_split", why);
  const bool comes_second = advise_on_regrouping(skew);
  if (!unsplit.changes.empty())
    advice.push_back(
        advise_setting(comes_second ? "after that, let AQE split the join:" : "let AQE split it:", unsplit.changes));
  advise_on_broadcast(skew, join, other(side));
  if (keeps_unmatched(join, side) && !matches_nulls(join)) {
    advice.emplace_back(
        fmt::format("if the hot value of {} is null, those rows match nothing: set them aside "
                    "before the join and add them back with a union",
                    skew.keys));
  }
  advice.emplace_back(join_rewrite(join, side, skew.keys, skew.pieces));
}

void advise_on_files(const Case& skew) {
  const SparkSettings settings = skew.inspection.settings();
  const int64_t bytes = skew.group.worst().task.volume.input_bytes;
  const Node* scan = skew.origin.node == kNoNode ? nullptr : &skew.inspection.plan()[skew.origin.node];
  const std::string table = named(skew.origin.table, "the input");
  std::vector<Advice>& advice = skew.finding.advice;
  if (scan != nullptr && scan->role == Role::cache_scan) {
    advice.emplace_back("repartition the data before it is cached, since the cache keeps its uneven partitions");
  } else if (scan != nullptr && contains(scan->name, "JDBC")) {
    advice.emplace_back(
        "read by a `partitionColumn` whose values are evenly spread, with `lowerBound` and `upperBound` at its real "
        "range");
  } else if (scan == nullptr || read_scan(*scan).location.empty()) {
    advice.emplace_back(fmt::format("even out the partitions of {}, or `repartition` right after reading it", table));
  } else if (bytes > settings[spark::kFileSplitSize] * 3 / 2 && !skew.origin.inherited) {
    skew.finding.notes.push_back(
        fmt::format("it read {} although files are split at {}: a gzip file, a multi-line file or "
                    "one row group cannot be split",
                    format_bytes(bytes), settings.size_text(spark::kFileSplitSize)));
    advice.emplace_back(
        fmt::format("write the large files of {} as several smaller ones, or in a form that splits, such as "
                    "Parquet with ordinary row groups",
                    table));
  } else {
    const int64_t split = std::min(settings[spark::kFileSplitSize], bytes > kMiB ? bytes : INT64_MAX);
    if (split > 2 * kMiB) {
      advice.push_back(advise_setting(
          "read in smaller splits, if the files allow it:",
          {settings.propose(spark::kFileSplitSize, round_size_down(split / std::min<int64_t>(skew.pieces, 8)))}));
    }
    advice.emplace_back(
        fmt::format("rewrite {} as files with similar numbers of rows, or `repartition` right after the scan", table));
  }
}

void advise_on_unwanted_key(const Case& skew, std::string_view rest = "") {
  skew.finding.advice.emplace_back(fmt::format(
      "if the hot value of {} is a null or a placeholder that the result does not need, filter it out first{}",
      skew.keys, rest));
}

// Under `foreachBatch` the stream's own operators are not in the plan that the stage belongs to.
bool may_keep_state(const Case& skew) {
  const Plan& plan = skew.inspection.plan();
  if (!skew.inspection.is_stream()) return false;
  if (skew.origin.shuffle == kNoNode) return true;
  return skew.origin.side ? is_stream_stream_join(plan[skew.origin.node]) : is_stateful(plan);
}

// A checkpoint pins the keys and the number of partitions of a stream's state, and AQE does not apply.
void advise_on_stateful_stream(const Case& skew) {
  skew.finding.notes.emplace_back(
      "a checkpoint fixes the keys and the number of partitions of a stream's state, and AQE does not apply to it");
  advise_on_unwanted_key(skew, "; adding a filter is safe with the existing checkpoint");
  constexpr std::string_view kLead = "a new key needs a new checkpoint, and the source read again to rebuild the state";
  if (!skew.origin.side) {
    skew.finding.advice.emplace_back(fmt::format(
        "{}; then, if partial results can be combined as sums and counts can, group by {} and {}, and combine them "
        "where the output is read",
        kLead, skew.keys, salt_phrase(skew.pieces)));
    return;
  }
  // The other joins' rewrites take operators that Spark does not run between two streams.
  const Join join = read_join(skew.inspection.plan()[skew.origin.node]);
  if (can_broadcast(join.type, other(*skew.origin.side))) {
    skew.finding.advice.emplace_back(
        fmt::format("{}; then {}", kLead, join_rewrite(join, *skew.origin.side, skew.keys, skew.pieces)));
  }
}

// AQE cuts the partitions of a REBALANCE down to the advisory size.
std::vector<Proposal> settings_that_split_a_rebalance(const Case& skew) {
  const SparkSettings settings = skew.inspection.settings();
  std::vector<Proposal> changes;
  if (!is_adaptive(skew.inspection.plan(), skew.origin.shuffle)) {
    if (skew.inspection.is_stream() || settings.given(spark::kAdaptive) == 1) return {};
    changes.push_back(settings.propose(spark::kAdaptive, 1));
  }
  if (!settings.is_on(spark::kSplitRebalance)) changes.push_back(settings.propose(spark::kSplitRebalance, 1));
  const int64_t piece = round_size_down(std::max(skew.origin.median_bytes, skew.origin.hot_bytes / 16), kKiB);
  if (piece < settings[spark::kAdvisorySize]) changes.push_back(settings.propose(spark::kAdvisorySize, piece));
  return changes;
}

void advise_on_repartition(const Case& skew) {
  const Plan& plan = skew.inspection.plan();
  const bool has_plan = skew.origin.shuffle != kNoNode;
  const Shuffle shuffle = has_plan ? read_shuffle(plan[skew.origin.shuffle]) : Shuffle();
  std::vector<Advice>& advice = skew.finding.advice;
  if (shuffle.partitioning == Partitioning::range) {
    advice.emplace_back(fmt::format(
        "add a column with many values after {} in the sort, so that equal rows can go to several tasks", skew.keys));
    return;
  }
  if (shuffle.origin == ShuffleOrigin::rebalance) {
    if (const std::vector<Proposal> changes = settings_that_split_a_rebalance(skew); !changes.empty())
      advice.push_back(advise_setting("let AQE split the REBALANCE's large partitions:", changes));
    advice.emplace_back(fmt::format("rebalance by {} and {}", skew.keys, salt_phrase(skew.pieces)));
    return;
  }
  constexpr std::string_view kProviso = "unless later code needs all the rows of a key in one partition";
  if (has_plan && skew.inspection.run().spark_at_least(3, 2) && is_adaptive(plan, skew.origin.shuffle)) {
    advice.emplace_back(
        fmt::format("{}, use a REBALANCE hint on {} in place of the repartition, which lets AQE split large partitions",
                    kProviso, skew.keys));
  }
  advice.emplace_back(fmt::format("{}, repartition by {} and {}",
                                  advice.empty() ? kProviso : "or, on the same condition", skew.keys,
                                  salt_phrase(skew.pieces)));
}

void advise_on_shuffle(const Case& skew) {
  const Plan& plan = skew.inspection.plan();
  const std::string_view cause = skew.origin.cause;
  std::vector<Advice>& advice = skew.finding.advice;
  const bool has_plan = skew.origin.shuffle != kNoNode;
  if (has_plan && !skew.inspection.is_stream() &&
      read_shuffle(plan[skew.origin.shuffle]).origin != ShuffleOrigin::rebalance)
    skew.finding.notes.emplace_back("AQE splits only the partitions of shuffled joins and of a REBALANCE");
  if (cause == "repartition_key") {
    advise_on_repartition(skew);
    return;
  }
  if (skew.origin.side) {
    advice.emplace_back(join_rewrite(read_join(plan[skew.origin.node]), *skew.origin.side, skew.keys, skew.pieces));
  } else if (cause == "join_key") {
    advice.emplace_back(fmt::format(
        "if it is an inner join, join the hot keys apart against a broadcast of their few matches; or add to the hot "
        "side's key {}, and repeat the other side's rows once for each salt",
        salt_phrase(skew.pieces)));
  } else if (cause == "window_key") {
    advice.emplace_back(window_rewrite(read_window(plan[skew.origin.node]), skew.keys));
  } else if (has_plan && is_unknown(plan[skew.origin.node])) {
    advice.emplace_back(fmt::format("count the rows by {} to find the hot keys, and handle those apart", skew.keys));
  } else {
    if (!has_plan) advice.emplace_back("combine values before the shuffle with `reduceByKey` or `aggregateByKey`");
    advice.emplace_back(aggregate_rewrite(skew.keys, skew.pieces));
  }
  advise_on_unwanted_key(skew);
}

}  // namespace

void advise_on_skew(Inspection& inspection, const SlowGroup& group, const SkewOrigin& origin, Candidate& finding) {
  const double pieces = std::clamp(std::ceil(group.typical.data_ratio(group.worst().task)), 4.0, 64.0);
  const Case skew{inspection,
                  group,
                  origin,
                  finding,
                  named(inspection.names().in(origin.keys), "the key"),
                  static_cast<int64_t>(pieces)};
  if (origin.cause == "input_files") {
    advise_on_files(skew);
  } else if (may_keep_state(skew)) {
    advise_on_stateful_stream(skew);
  } else if (origin.side && !origin.inherited) {
    advise_on_join(skew, *origin.side);
  } else {
    advise_on_shuffle(skew);
  }
}

}  // namespace sparkwatch
