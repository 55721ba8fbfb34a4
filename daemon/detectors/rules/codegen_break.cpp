#include <array>

#include "detectors/inspection.hpp"
#include "plan/fallbacks.hpp"
#include "plan/operator_kinds.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::codegen_break {
namespace {

using enum Threshold::Type;
constexpr Threshold kRows{"rows", count, 500'000, "Minimum rows through the operator."};
constexpr Threshold kTime{"stage_time", duration, 3 * kSecondMs, "Minimum duration of its stage."};
constexpr std::array kThresholds{&kRows, &kTime};

// The stage of an operator that many rows pass through, if it is long enough to matter.
std::optional<StageRef> costly_stage(Inspection& inspection, NodeIndex node, int64_t rows) {
  const std::optional<StageRef> ref = inspection.reaches(rows, kRows) ? inspection.stage_of(node) : std::nullopt;
  return ref && inspection.reaches(wall_ms(ref->attempt), kTime) ? ref : std::nullopt;
}

void check_fallbacks(Inspection& inspection) {
  for (const NodeIndex index : inspection.final_nodes(Role::pass_through)) {
    const Plan& plan = inspection.plan();
    const std::optional<Fallback> fallback = fallback_at(plan, index);
    if (!fallback) continue;
    const int64_t rows = rows_from(plan, index).value_or(0);
    const std::optional<StageRef> ref = costly_stage(inspection, index, rows);
    if (!ref) continue;

    Candidate& finding = inspection.report(fallback->spark_operator);
    finding.cause = "fallback";
    finding.summary =
        fmt::format("{} fell back from {} to Spark, which took {} one by one, in a stage of {}", finding.node,
                    fallback->engine.name, counted(rows, "row"), format_duration(wall_ms(ref->attempt)));
    finding.caption = fmt::format("rows leave {} here", fallback->engine.name);
    finding.add("rows", rows);
    finding.add("stage_ms", wall_ms(ref->attempt));
    // Only the conversions are sure to go. What the operator would cost on the engine is unknown.
    int64_t conversion_ms = 0;
    for (const NodeIndex conversion : fallback->conversions)
      conversion_ms = saturating_add(conversion_ms, own_time_ms(plan[conversion]).value_or(0));
    if (conversion_ms > 0) {
      finding.add("conversion_ms", conversion_ms);
      finding.remove_work(*ref, static_cast<double>(conversion_ms));
    }
    finding.advice.emplace_back(
        fmt::format("{}; then replace the expression or the type that it names", fallback->engine.fallback_advice));
  }
}

void check_python_udfs(Inspection& inspection) {
  for (const NodeIndex index : inspection.final_nodes(Role::python)) {
    const Node& node = inspection.plan()[index];
    if (!is_scalar_python_udf(node)) continue;
    const int64_t rows = rows_from(inspection.plan(), index).value_or(0);
    const std::optional<StageRef> ref = costly_stage(inspection, index, rows);
    if (!ref) continue;

    const bool row_by_row = sends_single_rows(node);
    Candidate& finding = inspection.report(index);
    finding.summary =
        fmt::format("{} sent {} of {} to a Python UDF{}, in a stage of {}", finding.node, counted(rows, "row"),
                    named(inspection.names().in(read_udf_arguments(node)), "its input"),
                    row_by_row ? " one by one" : "", format_duration(wall_ms(ref->attempt)));
    finding.subjects.columns = inspection.names().in(read_udf_arguments(node));
    finding.caption = "rows leave the JVM here";
    finding.add("rows", rows);
    finding.add("stage_ms", wall_ms(ref->attempt));
    finding.add("functions", joined(read_list(node)));
    finding.advice.emplace_back("use Spark's built-in functions in place of the UDF where they can do the job");
    if (!row_by_row) continue;
    // Only the passing of single rows is sure to go. What the function itself would cost in another form is unknown.
    constexpr double kMsForARow = 0.002;
    constexpr double kMostOfAStage = 0.5;
    finding.remove_work(*ref, static_cast<double>(rows) * kMsForARow, kMostOfAStage);
    const SparkSettings settings = inspection.settings();
    finding.advice.emplace_back("or make it a pandas UDF");
    if (inspection.run().spark_at_least(3, 5) && !settings.is_on(spark::kArrowUdfs)) {
      finding.advice.push_back(advise_setting(
          "or use Arrow, if each UDF returns exactly its declared type (Arrow converts others differently):",
          {settings.propose(spark::kArrowUdfs, 1)}));
    }
  }
}

void check(Inspection& inspection) {
  check_python_udfs(inspection);
  check_fallbacks(inspection);
}

}  // namespace

extern const Detector kDetector{
    .kind = "codegen_break",
    .name = "Codegen break",
    .title = "Many rows left compiled code, for a Python UDF or a native engine's fallback",
    .checks =
        R"(At least `rows` rows pass through a Python UDF, in a stage that takes at least `stage_time`. With the
cause `fallback`, they pass through an operator that a native engine left to Spark.)",
    .details =
        R"(A fallback's cost is the time spent converting between columns and rows, where the engine logs it.
Converting the final result, for a write or a `collect`, is not a fallback.)",
    .hurts =
        R"(Every row is serialised to a Python process and back, and the optimiser cannot see into the function or
push a filter through it. After a fallback, the rest of the stage often stays on Spark.)",
    .fix =
        R"(Use built-in functions, or else a pandas or Arrow UDF, which moves rows in batches. For a fallback, ask
the engine which expression or type it lacks, and replace that.)",
    .before = R"(`udf(lambda text: text.upper())("name")`)",
    .after = R"(`upper("name")`)",
    .thresholds = kThresholds,
    .check = check,
    .depends_on = always<DependsOn::timing>};

}  // namespace sparkwatch::kinds::codegen_break
