#include <algorithm>
#include <array>

#include "detectors/rows/selective_filters.hpp"
#include "plan/dialect.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::unpushed_filter {
namespace {

using enum Threshold::Type;
constexpr Threshold kRows{"rows", count, 1'000'000, "Minimum rows that reach the filter."};
constexpr Threshold kDropped{"dropped", share, 0.98, "Minimum share of those rows that it drops."};
constexpr std::array kThresholds{&kRows, &kDropped};

Candidate& report(Inspection& inspection, const SelectiveFilter& filter, const Expressions& terms,
                  std::string_view whose_rows, std::string_view fault) {
  Candidate& finding = inspection.report(filter.node);
  finding.subjects.columns = inspection.names().in(terms);
  finding.summary =
      fmt::format("Filter on {} kept {} of the {} {}, {}", named(finding.subjects.columns, "an expression"),
                  format_count(filter.rows_out), counted(filter.rows_in, "row"), whose_rows, fault);
  finding.caption = fmt::format("drops {} of its rows", format_percent(filter.dropped()));
  finding.add("rows_in", filter.rows_in);
  finding.add("rows_out", filter.rows_out);
  finding.add("condition", joined(terms));
  return finding;
}

void check_above_scan(Inspection& inspection, const SelectiveFilter& filter) {
  const Node& node = inspection.plan()[filter.source];
  Scan scan = read_scan(node);
  std::erase_if(scan.pushed_filters, is_planner_term);
  if (!scan.takes_filters || !scan.pushed_filters.empty() || std::ranges::any_of(filter.terms, is_random)) return;
  Candidate& finding = report(inspection, filter, filter.terms, "read from " + named(scan.table, "its table"),
                              "and was not pushed into the scan");
  finding.name_table(scan.table);
  // No time is claimed: what the scan could skip depends on how the files are sorted, which the log does not show.
  finding.add("bytes_read", own_bytes(node).value_or(0));
  finding.advice.emplace_back(
      "if it selects the same rows, compare the bare column with constants of its own type, with no function or cast "
      "around it; or store the computed value as a column");
  finding.advice.emplace_back(
      fmt::format("sort or cluster the table by that column{}, since a pushed filter skips only row groups whose range "
                  "rules them out",
                  scan.table_format == nullptr ? "" : fmt::format(" ({})", scan.table_format->clustering)));
}

// A UDF's filter tests the UDF's result, so it is the UDF's arguments that say which side it needs.
Expressions what_it_tests(const Plan& plan, const SelectiveFilter& filter, std::string_view term) {
  if (!tests_python_udf(term)) return {term};
  for (NodeIndex below = filter.node; below < filter.source; ++below) {
    if (plan[below].role == Role::python) return read_udf_arguments(plan[below]);
  }
  return {term};
}

void check_above_join(Inspection& inspection, const SelectiveFilter& filter) {
  const Plan& plan = inspection.plan();
  const JoinType type = read_join(plan[filter.source]).type;
  const std::span<const NodeIndex> inputs = inputs_of(plan, filter.source);
  Expressions tested;
  for (const std::string_view term : filter.terms)
    std::ranges::copy(what_it_tests(plan, filter, term), std::back_inserter(tested));
  std::vector<NodeIndex> scans;
  for (const std::string_view expression : tested)
    std::ranges::copy(inspection.names().scans_behind(expression), std::back_inserter(scans));
  for (const Side side : {Side::left, Side::right}) {
    // On the side that an outer join pads with nulls, moving the filter would change the result.
    const bool may_move = can_broadcast(type, other(side));
    const auto is_on_side = [&](NodeIndex scan) { return is_below(plan, scan, inputs[side == Side::left ? 0 : 1]); };
    if (inputs.size() != 2 || !may_move || scans.empty() || !std::ranges::all_of(scans, is_on_side)) continue;
    const std::string table = named(read_scan(plan[scans.front()]).table, fmt::format("the {} side", name_of(side)));
    Candidate& finding = report(inspection, filter, tested, fmt::format("from {}", operator_name(plan[filter.source])),
                                "although it needs only " + table);
    finding.name_table(read_scan(plan[scans.front()]).table);
    skip_dropped_rows(inspection, filter, finding);
    finding.advice.emplace_back(
        fmt::format("if the filter always gives the same answer for the same row, apply it to {} before the join; "
                    "Spark will not move one that is marked non-deterministic or follows such a column",
                    table));
  }
}

void check(Inspection& inspection) {
  for (const SelectiveFilter& filter : find_selective_filters(inspection, kRows, kDropped)) {
    const Role source = inspection.plan()[filter.source].role;
    if (source == Role::scan) check_above_scan(inspection, filter);
    if (source == Role::join) check_above_join(inspection, filter);
  }
}

constexpr auto kEffectOf = std::to_array<CauseRule>({
    {"", "no_partition_pruning", "", CauseRule::Relation::same_stage},
});

}  // namespace

extern const Detector kDetector{
    .kind = "unpushed_filter",
    .name = "Unpushed filter",
    .title = "A filter dropped nearly all its rows, later than it could have",
    .checks =
        R"(A filter receives at least `rows` rows and discards at least `dropped` of them. Either it follows a
Parquet, ORC, Iceberg or JDBC scan to which only null checks were pushed, or it follows a join although it needs
only one side's columns.)",
    .hurts = R"(The rows are read and decoded, or even shuffled and joined, only to be dropped.)",
    .fix = R"(Compare the bare column with a constant, so that the scan can skip row groups. Filter before the join.)",
    .before = R"(`WHERE year(sent_on) = 2026`)",
    .after = R"(`WHERE sent_on BETWEEN DATE '2026-01-01' AND DATE '2026-12-31'`)",
    .thresholds = kThresholds,
    .check = check,
    .effect_of = kEffectOf};

}  // namespace sparkwatch::kinds::unpushed_filter
