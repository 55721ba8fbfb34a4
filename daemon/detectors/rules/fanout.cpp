#include <algorithm>
#include <array>

#include "detectors/inspection.hpp"
#include "detectors/rows/row_growth.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::fanout {
namespace {

using enum Threshold::Type;
constexpr Threshold kJoinRatio{"join_ratio", factor, 10,
                               "Minimum ratio of a join's output rows to those of its larger input."};
constexpr Threshold kExplodeRatio{"explode_ratio", factor, 50,
                                  "Minimum ratio of an explode's output rows to its input rows."};
constexpr Threshold kRows{"rows", count, 1'000'000, "Minimum output rows."};
constexpr Threshold kWarningRows{"warning_rows", count, 10'000'000,
                                 "Output rows from which the finding can be a warning."};
constexpr std::array kThresholds{&kJoinRatio, &kExplodeRatio, &kRows, &kWarningRows};

// Where the ends of tasks that fed the node are missing, its input looks smaller than it was.
double input_completeness(Inspection& inspection, NodeIndex node) {
  const Plan& plan = inspection.plan();
  std::set<int32_t> ids;
  for (NodeIndex below = node; below < plan[node].subtree_end; ++below) {
    ids.insert(plan[below].stage_ids.begin(), plan[below].stage_ids.end());
    if (plan[below].role == Role::shuffle || plan[below].role == Role::broadcast) below = plan[below].subtree_end - 1;
  }
  double least = 1;
  for (const auto& stage : inspection.query().stages) {
    const bool completed = !stage->attempts.empty() && stage->attempts.back().status == Status::completed;
    if (!completed || !ids.contains(stage->id)) continue;
    const bool is_counted = stage->has_job || ran_in(plan[node], *stage);
    least = std::min(least, is_counted ? ratio(stage->metrics.rows(), stage->partitions) : 0);
  }
  return least;
}

void describe_explode(Inspection& inspection, Candidate& finding, const std::string& growth) {
  const std::string_view generator = read_first_argument(inspection.plan()[finding.at]);
  const std::vector<std::string> columns = inspection.names().in({generator});
  finding.cause = "explode";
  finding.subjects.columns = columns;
  finding.summary =
      fmt::format("{}{} {} input", finding.node, columns.empty() ? "" : " over " + named(columns, ""), growth);
  finding.add("generator", without_ids(generator));
  finding.advice.emplace_back(
      "if the exploded rows are only filtered or aggregated again, work on the array in place with `filter`, "
      "`transform` or `aggregate`");
  finding.advice.emplace_back(
      "if all the rows are needed, drop unused columns first and `repartition` before the explode, since Spark sizes "
      "its tasks by their input");
}

void describe_join(Inspection& inspection, Candidate& finding, const RowGrowth& rows, const std::string& growth) {
  const Plan& plan = inspection.plan();
  const Join join = read_join(plan[finding.at]);
  const std::span<const NodeIndex> inputs = inputs_of(plan, finding.at);
  const std::string left = table_behind(plan, inspection.names(), inputs[0], join.left_keys);
  const std::string right = table_behind(plan, inspection.names(), inputs[1], join.right_keys);
  const std::array<std::string, 2> tables{named(left, "the left side"), named(right, "the right side")};
  finding.name_table(left);
  finding.name_table(right);
  finding.subjects.columns =
      inspection.names().in(join.left_keys.empty() ? Expressions{join.condition} : join.left_keys);
  const std::string columns = named(finding.subjects.columns, "");
  finding.summary =
      fmt::format("{} {} {} larger input", finding.node,
                  columns.empty() ? fmt::format("of {} and {}", tables[0], tables[1]) : "on " + columns, growth);
  finding.notes.push_back(fmt::format("its inputs are {} from {} and {} from {}", counted(rows.rows_in[0], "row"),
                                      tables[0], counted(rows.rows_in[1], "row"), tables[1]));
  finding.add("join_type", join.type_name);
  finding.add("left_rows", rows.rows_in[0]);
  finding.add("right_rows", rows.rows_in[1]);
  if (!join.condition.empty()) finding.add("condition", without_ids(join.condition));
  if (!join.left_keys.empty()) {
    finding.cause = "many_to_many";
    finding.add_keys(join.left_keys);
    finding.advice.emplace_back(fmt::format(
        "{} repeats on both sides; if that is not meant, the result is wrong too: add the missing column to the "
        "join's keys, or first deduplicate or aggregate the side that should have one row for each key",
        columns.empty() ? "the key" : columns));
    return;
  }
  finding.cause = join.strategy == JoinStrategy::cartesian || join.condition.empty() ? "cartesian" : "nested_loop";
  finding.advice.emplace_back(
      join.condition.empty()
          ? "the join has no condition, so every row is paired with every other: if that is not meant, add the "
            "missing one, and otherwise drop the rows and columns that the result does not need first"
          : "the condition has no equality, so every pair of rows is tested: add one that every "
            "match already meets, such as a bucket of the range, with a row for each bucket that a range touches");
}

// A stage's time is taken to go with the rows that pass through it. The surplus is carried from shuffle to shuffle
// until an aggregate has brought the rows down again.
void drop_surplus_rows(Inspection& inspection, StageRef ref, double surplus, Candidate& finding) {
  const Plan& plan = inspection.plan();
  finding.fix_stage(ref).work_left = 1 - surplus;
  for (NodeIndex node = finding.at; node != kNoNode && plan[node].role != Role::aggregate; node = plan[node].parent) {
    if (plan[node].role != Role::shuffle) continue;
    for (const StageRef& reader : inspection.stages()) {
      if (!ran_in(plan[node], reader.stage) || reader.stage.id == ref.stage.id ||
          std::ranges::count(shuffles_read_by(plan, reader.stage), node) == 0)
        continue;
      surplus *= std::min(ratio(own_rows(plan[node]).value_or(0), reader.attempt.volume.rows_in()), 1.0);
      finding.fix_stage(reader).work_left = 1 - surplus;
    }
  }
}

// Most explodes are meant. One that piles its rows into a few tasks is worth a look all the same.
bool is_even(const Node& node, const Stage& stage) {
  constexpr int64_t kMostOverMean = 3;
  const MetricColumn* rows = column_of(node, Meaning::rows, stage);
  int64_t tasks = 0;
  int64_t most = 0;
  for (int32_t row = 0; rows != nullptr && row < stage.metrics.rows(); ++row) {
    tasks += rows->at(row) > 0 ? 1 : 0;
    most = std::max(most, rows->at(row));
  }
  return tasks == 0 || most / kMostOverMean <= rows->total() / tasks;
}

void report(Inspection& inspection, StageRef ref, NodeIndex node, const RowGrowth& rows, double share_seen) {
  Candidate& finding = inspection.report(node);
  finding.stage_ids = {ref.stage.id};
  finding.stage_attempt = ref.attempt.number;
  finding.observed_at = ref.attempt.latest_event_at;
  drop_surplus_rows(inspection, ref, 1 - ratio(rows.rows_in[0] + rows.rows_in[1], rows.rows_out), finding);
  finding.impact.much_data = inspection.reaches(rows.rows_out, kWarningRows) && inspection.is_major(ref);
  finding.caption = fmt::format("{} in, {} out", counted(rows.larger_input(), "row"), format_count(rows.rows_out));
  finding.add("rows_out", rows.rows_out);
  finding.add("larger_input_rows", rows.larger_input());
  finding.add("ratio", rows.factor());
  const std::string growth = fmt::format("gave {}, {} the {} of its", counted(rows.rows_out, "row"),
                                         format_ratio(rows.factor()), format_count(rows.larger_input()));
  if (inspection.plan()[node].role == Role::generate) {
    describe_explode(inspection, finding, growth);
    finding.intended = is_even(inspection.plan()[node], ref.stage);
  } else {
    describe_join(inspection, finding, rows, growth);
  }
  allow_for_missing_events(finding, share_seen);
}

void check(Inspection& inspection) {
  for (const StageRef& ref : inspection.stages()) {
    const bool is_last_attempt = &ref.attempt == &ref.stage.attempts.back();
    if (!is_last_attempt || !inspection.reaches(ref.stage.most_rows_from_one_operator, kRows)) continue;
    const Plan& plan = inspection.plan();
    for (const NodeIndex node : operators_of(plan, ref.stage)) {
      const std::optional<RowGrowth> rows = row_growth(plan, node, ref.stage);
      const double least_factor = inspection.limit(plan[node].role == Role::generate ? kExplodeRatio : kJoinRatio);
      if (!rows || !inspection.reaches(rows->rows_out, kRows) || rows->factor() < least_factor) continue;
      const double share_seen = input_completeness(inspection, node);
      if (rows->factor() * share_seen >= least_factor) report(inspection, ref, node, *rows, share_seen);
    }
  }
}

constexpr auto kEffectOf = std::to_array<CauseRule>({
    {"", "skew", "join_amplification", CauseRule::Relation::same_node},
    {"", "fanout", "", CauseRule::Relation::above},
});

}  // namespace

extern const Detector kDetector{
    .kind = "fanout",
    .name = "Fan-out",
    .title = "A join or an explode produced far more rows than it read",
    .checks =
        R"(A join produces at least `join_ratio` times the rows of its larger input, or an explode at least
`explode_ratio` times its input. The output must have `rows` rows or more. In a stage that takes a tenth of its
query's time, `warning_rows` rows are always a warning. The cause is `many_to_many`, `nested_loop` (a condition
with no equality), `cartesian` or `explode`.)",
    .details =
        R"(Joining a dimension to its facts, or cross-joining with one row, is not a fan-out, and a rollup's Expand
is not checked. Rows that are read again, as by a retry, a reused shuffle or a skew split, count once. Where several
operators multiply rows, the first is reported as the root.

The cost is the extra rows' share of each stage that carries them, so it is an upper bound. An explode whose rows
are spread evenly is probably intended, and sends no alert.)",
    .hurts =
        R"(Spark sizes tasks by their input, so each does many times the planned work, and so does everything after
it. Often the result is wrong too, because sums count the same rows repeatedly.)",
    .fix =
        R"(If the extra rows are a mistake, join on the whole key, or first reduce one side to one row for each key.
Both change the result. For a range join, add an equality that all its matches already meet. Filter before you
explode.)",
    .before = R"(`shipments.join(tariffs, "depot_id")`, where each depot has many tariffs.)",
    .after = R"(`shipments.join(tariffs, ["depot_id", "grams", "version"])`)",
    .thresholds = kThresholds,
    .check = check,
    .effect_of = kEffectOf,
    .notifies = true};

}  // namespace sparkwatch::kinds::fanout
