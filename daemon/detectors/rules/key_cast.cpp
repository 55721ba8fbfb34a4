#include <algorithm>
#include <array>

#include "detectors/inspection.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::key_cast {
namespace {

constexpr Threshold kRows{"rows", Threshold::Type::count, 100'000, "Minimum rows on the join's larger side."};
constexpr std::array kThresholds{&kRows};

bool is_whole_number(std::string_view type) {
  return type == "tinyint" || type == "smallint" || type == "int" || type == "bigint";
}

// Widening a whole number is exact and free. A column that no scan declares is given the benefit of that doubt.
bool is_harmless(const Cast& cast, std::string_view from) {
  if (is_whole_number(cast.type)) return from.empty() || is_whole_number(from);
  return cast.type == "decimal" && (from.empty() || from == "decimal" || is_whole_number(from));
}

bool check_key(Inspection& inspection, NodeIndex node, std::string_view key, std::string_view other_key, int64_t rows) {
  const std::optional<Cast> cast = find_cast(key);
  const std::vector<std::string> columns = cast ? inspection.names().in({cast->operand}) : std::vector<std::string>();
  if (!cast || columns.size() != 1) return false;
  const std::vector<NodeIndex> scans = inspection.names().scans_behind(cast->operand);
  const Node* scan = scans.empty() || scans.front() == kNoNode ? nullptr : &inspection.plan()[scans.front()];
  const std::string_view from = scan == nullptr ? "" : leading_word(read_column_type(*scan, columns.front()));
  if (is_harmless(*cast, from)) return false;

  Candidate& finding = inspection.report(node);
  const std::string table = scan == nullptr ? "" : read_scan(*scan).table;
  finding.summary =
      fmt::format("{} casts its key {}{}{} to {} to match {}, over {}", finding.node, named(columns, ""),
                  table.empty() ? "" : " of " + named(table, ""), from.empty() ? "" : fmt::format(" from {}", from),
                  cast->type, named(inspection.names().in({other_key}), "the other side"), counted(rows, "row"));
  finding.name_table(table);
  finding.subjects.columns = inspection.names().in({cast->operand, other_key});
  finding.caption = "the keys differ in type";
  finding.add("key", without_ids(key));
  if (cast->type == "double")
    finding.notes.emplace_back("as doubles, whole numbers above 2^53 can match the wrong rows");
  finding.advice.emplace_back(
      fmt::format("store {} in the same type in both tables; first check that the same rows still match, since '007' "
                  "and '7' are equal as numbers and not as text",
                  named(columns, "")));
  return true;
}

void check(Inspection& inspection) {
  for (const NodeIndex node : inspection.final_nodes(Role::join)) {
    const Plan& plan = inspection.plan();
    int64_t rows = 0;
    for (const NodeIndex input : inputs_of(plan, node)) rows = std::max(rows, rows_from(plan, input).value_or(0));
    if (!inspection.reaches(rows, kRows)) continue;
    const Join join = read_join(plan[node]);
    for (size_t key = 0; key < std::min(join.left_keys.size(), join.right_keys.size()); ++key) {
      const std::string_view left = join.left_keys[key];
      const std::string_view right = join.right_keys[key];
      if (check_key(inspection, node, left, right, rows) || check_key(inspection, node, right, left, rows)) break;
    }
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "key_cast",
    .name = "Key cast",
    .title = "A join casts its key, because the two sides differ in type",
    .checks =
        R"(A join casts a key column, and either side has at least `rows` rows. A cast that only widens a number is
ignored.)",
    .hurts =
        R"(The cast stops Spark from using buckets or an existing partitioning. Values that do not convert become
null and match nothing, and large numbers that are compared as doubles match the wrong rows.)",
    .fix = R"(Store the key as the same type on both sides.)",
    .before = R"(`ON claims.parcel_ref = parcels.parcel_id`, a string and a bigint.)",
    .after = R"(Both are stored as bigint.)",
    .thresholds = kThresholds,
    .check = check};

}  // namespace sparkwatch::kinds::key_cast
