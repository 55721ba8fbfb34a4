#include <array>

#include "detectors/inspection.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::codegen_break {
namespace {

using enum Threshold::Type;
constexpr Threshold kRows{"rows", count, 500'000, "This many rows pass through the operator."};
constexpr Threshold kTime{"stage_time", duration, 3 * kSecondMs, "Its stage takes this long."};
constexpr std::array kThresholds{&kRows, &kTime};

void check(Inspection& inspection) {
  for (const NodeIndex index : inspection.final_nodes(Role::python)) {
    const Node& node = inspection.plan()[index];
    if (!contains(node.name, "EvalPython")) continue;
    const int64_t rows = rows_from(inspection.plan(), index).value_or(0);
    const std::optional<StageRef> ref = inspection.reaches(rows, kRows) ? inspection.stage_of(index) : std::nullopt;
    if (!ref || !inspection.reaches(wall_ms(ref->attempt), kTime)) continue;

    const bool row_by_row = node.name.starts_with("Batch");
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
          "or, if each UDF returns just the type that it declares, since Arrow converts others differently,",
          {settings.propose(spark::kArrowUdfs, 1)}));
    }
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "codegen_break",
    .name = "Codegen break",
    .title = "A Python UDF breaks whole-stage code generation on many rows",
    .checks = R"(A Python UDF through which many rows pass, in a stage that takes some time.)",
    .hurts =
        R"(Every row is copied out of the generated code, serialised to a Python process and back, and the optimiser can
neither look into the function nor push a filter through it.)",
    .fix = R"(Use built-in functions, or else a pandas or Arrow UDF, which moves rows in batches.)",
    .thresholds = kThresholds,
    .check = check,
    .depends_on = always<DependsOn::timing>};

}  // namespace sparkwatch::kinds::codegen_break
