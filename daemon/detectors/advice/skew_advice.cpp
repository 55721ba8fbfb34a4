#include "detectors/advice/skew_advice.hpp"

#include <algorithm>
#include <cmath>

#include "detectors/advice/unsplit_join.hpp"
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
  const std::optional<int64_t> size = plan[shuffle].total(metric_names::kDataSize);
  // A hash table takes a few times its rows' size, on the driver and on every executor.
  const int64_t memory = std::min(settings[spark::kDriverMemory], settings[settings.task_memory()]);
  if (!size || *size > std::min(memory / 16, 512 * kMiB)) return;
  const std::string table = table_behind(plan, skew.inspection.names(), shuffle, join.keys(small_side));
  skew.finding.advice.push_back(
      fmt::format("broadcast {} ({}) with a BROADCAST hint, so that the hot side is not shuffled by key",
                  named(table, fmt::format("the {} side", name_of(small_side))), format_bytes(*size)));
}

void advise_on_join(const Case& skew, Side side) {
  const Join join = read_join(skew.inspection.plan()[skew.origin.node]);
  const UnsplitJoin unsplit = explain_unsplit_join(skew.inspection, skew.group, skew.origin, side);
  const std::string why = fmt::to_string(fmt::join(unsplit.reasons, "; "));
  skew.finding.notes.push_back(fmt::format("AQE did not split it{}: {}", join.skew_split ? " further" : "", why));
  skew.finding.add("why_aqe_did_not_split", why);
  if (!unsplit.changes.empty())
    skew.finding.advice.push_back(fmt::format("let AQE split it: set {}", listed(unsplit.changes)));
  advise_on_broadcast(skew, join, other(side));
  const bool keeps_nulls = join.type == JoinType::full_outer ||
                           join.type == (side == Side::left ? JoinType::left_outer : JoinType::right_outer);
  if (keeps_nulls) {
    skew.finding.advice.push_back(
        fmt::format("if the hot value of {} is null, those rows match nothing: set them aside "
                    "before the join and add them back with a union",
                    skew.keys));
  }
  skew.finding.advice.push_back(
      fmt::format("salt the hot values of {}: add a random 0..{} to the {} side's key, and repeat "
                  "the matching rows of the other side once for each",
                  skew.keys, skew.pieces - 1, name_of(side)));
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
    advice.push_back(fmt::format("even out the partitions of {}, or `repartition` right after reading it", table));
  } else if (bytes > settings[spark::kFileSplitSize] * 3 / 2 && !skew.origin.inherited) {
    skew.finding.notes.push_back(
        fmt::format("it read {} although files are split at {}: a gzip file, a multi-line file or "
                    "one row group cannot be split",
                    format_bytes(bytes), format_bytes(settings[spark::kFileSplitSize])));
    advice.push_back(
        fmt::format("write the large files of {} as several smaller ones, or in a form that splits, such as "
                    "Parquet with ordinary row groups",
                    table));
  } else {
    const int64_t split = std::min(settings[spark::kFileSplitSize], bytes > kMiB ? bytes : INT64_MAX);
    if (split > 2 * kMiB) {
      advice.push_back(fmt::format(
          "read in smaller splits, if the files allow it: set {}",
          settings.change(spark::kFileSplitSize, round_size_down(split / std::min<int64_t>(skew.pieces, 8)))));
    }
    advice.push_back(
        fmt::format("rewrite {} as files with like numbers of rows, or `repartition` right after the scan", table));
  }
}

// A checkpoint pins the keys and the number of partitions of a stream's state, and AQE does not apply.
void advise_on_stateful_stream(const Case& skew) {
  skew.finding.notes.emplace_back(
      "the checkpoint fixes this stream's keys and its number of partitions, and AQE does not apply to it");
  skew.finding.advice.push_back(
      fmt::format("filter out the hot value of {} before the stateful operator, if it is a null, a placeholder "
                  "or a bot; adding a filter is safe with the existing checkpoint",
                  skew.keys));
  skew.finding.advice.push_back(
      fmt::format("if those rows are needed, give them to a second query with a checkpoint of its own, keyed "
                  "by {} and a salt of 0..{}",
                  skew.keys, skew.pieces - 1));
}

void advise_on_shuffle(const Case& skew) {
  const std::string_view cause = skew.origin.cause;
  std::vector<Advice>& advice = skew.finding.advice;
  const bool has_plan = skew.origin.shuffle != kNoNode;
  if (has_plan && !skew.inspection.is_stream())
    skew.finding.notes.emplace_back("AQE splits only the partitions of shuffled joins and of a REBALANCE");
  if (cause == "join_key") {
    advice.push_back(fmt::format(
        "join the hot keys apart against a broadcast of their few matches, or salt them with a random 0..{}",
        skew.pieces - 1));
  } else if (cause == "aggregation_key" && !has_plan) {
    advice.push_back(fmt::format(
        "combine values before the shuffle with `reduceByKey` or `aggregateByKey`, or aggregate twice: first by "
        "the key and a random 0..{}, then by the key",
        skew.pieces - 1));
  } else if (cause == "aggregation_key") {
    advice.push_back(fmt::format(
        "aggregate twice: first by {} and a random 0..{}, keeping only what the result needs of each group, "
        "then by {} alone",
        skew.keys, skew.pieces - 1, skew.keys));
  } else if (cause == "window_key") {
    advice.push_back(
        fmt::format("add a second column, such as the day, to PARTITION BY {}, or use a GROUP BY and a join if the "
                    "window only totals or picks one row",
                    skew.keys));
  } else if (has_plan &&
             read_shuffle(skew.inspection.plan()[skew.origin.shuffle]).partitioning == Partitioning::range) {
    advice.push_back(fmt::format(
        "add a column with many values after {} in the sort, so that equal rows can go to several tasks", skew.keys));
  } else {
    if (has_plan && skew.inspection.run().spark_at_least(3, 2) &&
        is_adaptive(skew.inspection.plan(), skew.origin.shuffle)) {
      advice.push_back(fmt::format(
          "use a REBALANCE hint on {} in place of the repartition, which lets AQE split large partitions", skew.keys));
    }
    advice.push_back(fmt::format("repartition by {} together with a random 0..{}", skew.keys, skew.pieces - 1));
  }
  if (cause != "repartition_key")
    advice.push_back(fmt::format("if the hot value of {} is a null or a placeholder, filter it out first", skew.keys));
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
  } else if (inspection.is_stream() && is_stateful(inspection.plan())) {
    advise_on_stateful_stream(skew);
  } else if (origin.side && !origin.inherited) {
    advise_on_join(skew, *origin.side);
  } else {
    advise_on_shuffle(skew);
  }
}

}  // namespace sparkwatch
