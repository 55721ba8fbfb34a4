#include <algorithm>
#include <array>
#include <map>

#include "detectors/inspection.hpp"
#include "detectors/reuse/result_ledger.hpp"
#include "detectors/run_inspection.hpp"
#include "plan/join_semantics.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::repeated_work {
namespace {

constexpr Threshold kRows{"rows", Threshold::Type::count, 1'000'000, "Minimum rows in each repeat within a query."};
constexpr Threshold kTaskTime{"task_time", Threshold::Type::duration, 5 * kSecondMs,
                              "Minimum total task time for a query to be compared with the run's other queries."};
constexpr std::array kThresholds{&kRows, &kTaskTime};

using Repeats = std::map<std::string, std::vector<NodeIndex>>;

// Past wrappers. A leaf gives itself.
NodeIndex operator_below(const Plan& plan, NodeIndex node) {
  for (NodeIndex below = node + 1; below < plan[node].subtree_end; ++below) {
    if (plan[below].role != Role::codegen && plan[below].role != Role::wrapper) return below;
  }
  return node;
}

bool is_large(Inspection& inspection, NodeIndex node) {
  return inspection.reaches(rows_from(inspection.plan(), node).value_or(0), kRows);
}

// A scan costs its rows' share of its stage, a window its sort, and a second shuffle the whole stage that writes it.
void drop_repeat(Inspection& inspection, NodeIndex node, Candidate& finding) {
  const Plan& plan = inspection.plan();
  const Role role = plan[node].role;
  const std::optional<StageRef> ref =
      role == Role::shuffle ? inspection.stage_writing(node) : inspection.stage_of(node);
  if (!ref) return;
  auto ms = static_cast<double>(task_time_ms(ref->attempt));
  if (role == Role::scan) ms *= ratio(own_rows(plan[node]).value_or(0), ref->attempt.volume.rows_in());
  if (role == Role::window) ms = static_cast<double>(own_time_ms(plan[operator_below(plan, node)]).value_or(0));
  finding.remove_work(*ref, ms);
}

// Calls `describe` for each set of two or more nodes that do the same work.
template <typename Describe>
void report_repeats(Inspection& inspection, const Repeats& repeats, Describe describe) {
  for (const auto& [work, nodes] : repeats) {
    if (nodes.size() < 2) continue;
    const int64_t rows = rows_from(inspection.plan(), nodes.front()).value_or(0);
    Candidate& finding = inspection.report(nodes.front());
    finding.caption = fmt::format("done {} times", nodes.size());
    finding.add("times", nodes.size());
    finding.add("rows", rows);
    for (const NodeIndex repeat : std::span(nodes).subspan(1)) drop_repeat(inspection, repeat, finding);
    describe(finding, nodes.size(), counted(rows, "row"));
  }
}

// Spark adds such a scan itself, to filter the other side of a join.
bool builds_bloom_filter(const Plan& plan, NodeIndex node) {
  while (node != kNoNode && plan[node].role != Role::aggregate) node = plan[node].parent;
  return node != kNoNode && builds_runtime_filter(plan[node]);
}

void check_scans(Inspection& inspection) {
  Repeats repeats;
  for (const NodeIndex node : inspection.final_nodes(Role::scan)) {
    if (!is_large(inspection, node) || builds_bloom_filter(inspection.plan(), node)) continue;
    const Scan scan = read_scan(inspection.plan()[node]);
    // The same files, as far as the log tells: a location can be cut short.
    const std::string files =
        fmt::format("{} {} {} {}", inspection.plan()[node].name, scan.location, joined(scan.partition_filters),
                    own_bytes(inspection.plan()[node]).value_or(0));
    if (!scan.location.empty() || !scan.table.empty()) repeats[files].push_back(node);
  }
  report_repeats(inspection, repeats, [&](Candidate& finding, size_t times, const std::string& rows) {
    const std::string table_name = read_scan(inspection.plan()[finding.at]).table;
    const std::string table = named(table_name, "the same table");
    finding.name_table(table_name);
    finding.summary = fmt::format("{} read {} {} times in one query, {} each time", finding.node, table, times, rows);
    finding.advice.emplace_back(
        fmt::format("read {} once: merge the branches into one pass with conditional aggregates or a window, or cache "
                    "the columns that they share",
                    table));
  });
}

// The lowest operator that still gives the same rows, seen through shuffles.
NodeIndex origin_of_rows(const Plan& plan, NodeIndex node) {
  for (node = row_source(plan, node);
       node != kNoNode && plan[node].role == Role::shuffle && !plan[node].children.empty();) {
    node = row_source(plan, plan[node].children.front());
  }
  return node;
}

void check_windows(Inspection& inspection) {
  Repeats repeats;
  for (const NodeIndex node : inspection.final_nodes(Role::window)) {
    const Plan& plan = inspection.plan();
    if (plan[operator_below(plan, node)].role != Role::sort || !is_large(inspection, node)) continue;
    repeats[fmt::to_string(origin_of_rows(plan, node))].push_back(node);
  }
  report_repeats(inspection, repeats, [&](Candidate& finding, size_t times, const std::string& rows) {
    const std::vector<std::string> keys =
        inspection.names().in(read_window(inspection.plan()[finding.at]).partition_keys);
    finding.subjects.columns = keys;
    finding.summary = fmt::format("The same {} were sorted {} times, once for each of {} different windows{}", rows,
                                  times, times, keys.empty() ? "" : ", the last over " + named(keys, ""));
    finding.advice.emplace_back(
        "give the functions one shared window, with the same PARTITION BY and ORDER BY, wherever the result allows it; "
        "`lead` can stand in for `lag` in reverse order");
  });
}

// The same rows shuffled, and then shuffled again before anything has used the first arrangement.
void check_shuffles(Inspection& inspection) {
  Repeats repeats;
  for (const NodeIndex node : inspection.final_nodes(Role::shuffle)) {
    const Plan& plan = inspection.plan();
    if (!inspection.reaches(own_rows(plan[node]).value_or(0), kRows)) continue;
    const NodeIndex consumer = consumer_of(plan, node);
    if (consumer == kNoNode || plan[consumer].role != Role::shuffle || own_rows(plan[consumer]) != own_rows(plan[node]))
      continue;
    // A round robin is there to spread costly work between the two.
    if (read_shuffle(plan[node]).partitioning != Partitioning::round_robin)
      repeats[fmt::to_string(node)] = {node, consumer};
  }
  report_repeats(inspection, repeats, [&](Candidate& finding, size_t /*times*/, const std::string& rows) {
    finding.subjects.columns = inspection.names().in(read_shuffle(inspection.plan()[finding.at]).keys);
    const std::string keys = named(finding.subjects.columns, "one key");
    finding.summary = fmt::format("{} shuffled {} by {}, for nothing: the next operator shuffled them again",
                                  finding.node, rows, keys);
    finding.advice.emplace_back(fmt::format("drop the repartition by {}", keys));
  });
}

void check(Inspection& inspection) {
  check_scans(inspection);
  check_windows(inspection);
  check_shuffles(inspection);
}

// "The SortMergeJoin on `id` of `orders`, `items`", and the thing to cache.
std::pair<std::string, std::string> describe_result(const RepeatedResult& result) {
  if (result.is_rdd) return {"The RDD from " + named(result.rdd_call_site, "one call"), "that RDD"};
  const std::string tables = result.subjects.tables.empty() ? "" : " of " + named(result.subjects.tables, "");
  const std::string columns = result.subjects.columns.empty() ? "" : " on " + named(result.subjects.columns, "");
  if (result.operator_name.empty())
    return {fmt::format("The same function{}{}", columns, tables), "the DataFrame that has its result as a column"};
  return {fmt::format("The same {}{}{}", result.operator_name, columns, tables), "the DataFrame that it gives"};
}

void report_result(RunInspection& inspection, uint64_t fingerprint, const RepeatedResult& result,
                   const std::vector<AvoidableWork>& saved) {
  constexpr size_t kMostPlaces = 3;
  Candidate& finding = inspection.report("no_cache", fmt::to_string(fingerprint));
  avoid_work(finding, saved);
  const size_t repeats = result.repeats.size();
  finding.occurrences = static_cast<int64_t>(repeats);
  finding.subjects = result.subjects;
  const auto [what, to_cache] = describe_result(result);
  finding.summary = fmt::format("{} was computed {} times{}", what, repeats + 1,
                                result.rows > 0 ? fmt::format(", for {} each time", counted(result.rows, "row")) : "");
  std::vector<std::string> places;
  for (size_t at = 0; at < std::min(repeats, kMostPlaces); ++at) places.push_back(result.repeats[at].place);
  if (repeats > kMostPlaces) places.push_back(fmt::format("{} more", repeats - kMostPlaces));
  finding.notes.push_back(fmt::format("first in {}, and again in {}", result.first_place, listed(places)));
  finding.add("times", repeats + 1);
  finding.add("rows", result.rows);
  finding.advice.emplace_back(fmt::format("call `cache()` on {} before {}, {}and `unpersist()` it after the last use",
                                          to_cache, result.first_place,
                                          result.is_rdd ? "" : "with only the columns that those queries use, "));
}

class AcrossQueries : public RunCheck {
 public:
  void watch_query(Inspection& inspection) override {
    // A stream's batches have new rows, and a server's users expect the table as it is now.
    if (inspection.is_stream() || inspection.run().serves_users) return;
    int64_t ms = 0;
    for (const StageRef& ref : inspection.stages()) ms += task_time_ms(ref.attempt);
    results_.add_query(inspection, inspection.query().status == Status::completed && inspection.reaches(ms, kTaskTime));
  }

  void conclude(RunInspection& inspection) override {
    for (const auto& [fingerprint, result] : results_.repeats_in(inspection.outline())) {
      std::vector<AvoidableWork> saved;
      for (const RepeatedResult::Repeat& repeat : result.repeats)
        std::ranges::copy(result.saved_in(repeat), std::back_inserter(saved));
      if (!saved.empty()) report_result(inspection, fingerprint, result, saved);
    }
  }

 private:
  ResultLedger results_;
};

}  // namespace

extern const Detector kDetector{
    .kind = "repeated_work",
    .name = "Repeated work",
    .title = "The same work was done more than once",
    .checks =
        R"(One query scans the same files twice, sorts the same rows for several windows, or shuffles them twice in
a row, with at least `rows` rows each time. The cause `no_cache` means that a later query recomputes a result,
although caching it would cost less than half as much. Only queries with at least `task_time` of task time are
compared.)",
    .details =
        R"(A reused exchange, a cache, and a scan for Spark's own bloom filter are not repeats.

`no_cache` covers joins, aggregates, windows, function calls and RDDs. The files, filters and row counts must all be
the same, with no write to the table in between. The queries of a stream or a shared server are not compared with
each other.)",
    .hurts = R"(Each repeat costs as much as the first.)",
    .fix = R"(Read the data in one pass, cache what is shared, or let the functions share one window.)",
    .before = R"(`joined.count()`, then `joined.write`.)",
    .after = R"(`joined.cache()` first.)",
    .thresholds = kThresholds,
    .check = check,
    .new_run_check = new_check<AcrossQueries>};

}  // namespace sparkwatch::kinds::repeated_work
