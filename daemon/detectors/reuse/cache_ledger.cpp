#include "detectors/reuse/cache_ledger.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "plan/caches.hpp"
#include "plan/function_calls.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

void describe_cached_plan(Cache& cache, Inspection& inspection, NodeIndex scan) {
  constexpr size_t kMostColumns = 1000;
  const Plan& plan = inspection.plan();
  cache.plan_id = cache_id(plan, scan);
  cache.tables = tables_below(plan, scan);
  cache.rows = rows_from(plan, scan + 1).value_or(cache.rows);
  if (const std::vector<CachedColumn> columns = columns_cached(plan, scan); columns.size() <= kMostColumns) {
    for (const CachedColumn& column : columns) {
      const bool is_named = std::ranges::count(inspection.names().in({column.attribute}), column.name) > 0;
      const bool is_placed = column.made_at != kNoNode && !plan[column.made_at].stage_ids.empty();
      // What a Python function returns is only renamed by the projection above it.
      const int64_t calls = std::ssize(costly_calls(column.formula)) + (contains(column.formula, "pythonUDF") ? 1 : 0);
      cache.columns.push_back({.plan_name = column.name,
                               .name = is_named ? column.name : "",
                               .is_needed = column.is_needed,
                               .stage_id = is_placed ? plan[column.made_at].stage_ids.front() : -1,
                               .calls = calls});
    }
  }
  Cache::FillingStage last = cache.stages.front();
  cache.stages.clear();
  for (const StageRef& ref : inspection.stages()) {
    std::vector<NodeIndex> operators = operators_of(plan, ref.stage);
    std::erase_if(operators, [&](NodeIndex node) { return !is_below(plan, node, scan + 1); });
    const bool is_last = ref.stage.id == last.work.stage_id;
    if (operators.empty() && !is_last) continue;
    int64_t calls = 0;
    for (const NodeIndex node : operators) calls += std::ssize(costly_calls(plan[node]));
    cache.stages.push_back({{ref, 1}, ref.attempt.volume.rows_in(), calls, is_last});
  }
}

Cache filled_cache(Inspection& inspection, StageRef ref, int64_t rdd, bool is_only_one) {
  const Query& query = inspection.query();
  const bool has_own_site = !query.id && ref.stage.rdd == rdd;
  Cache cache{.place = place_of(query),
              .call_site = has_own_site ? ref.stage.lineage.rdd_call_site : action_of(query),
              .rows = ref.attempt.volume.rows_in(),
              .stages = {{.work = {ref, 1}, .is_last = true}}};
  if (!is_only_one) return cache;
  for (const NodeIndex scan : inspection.final_nodes(Role::cache_scan)) {
    if (!fills_cache(inspection.plan(), scan, ref.stage)) continue;
    describe_cached_plan(cache, inspection, scan);
    break;
  }
  return cache;
}

void mark_columns_read(Cache& cache, const std::optional<std::vector<std::string>>& names) {
  size_t found = 0;
  const std::set<std::string_view> read =
      names ? std::set<std::string_view>(names->begin(), names->end()) : std::set<std::string_view>();
  for (Cache::Column& column : cache.columns) {
    if (!read.contains(column.plan_name)) continue;
    column.is_read = true;
    ++found;
  }
  // Spark also uses a cache for a query that gives the same columns other names.
  if (names && found == read.size()) return;
  for (Cache::Column& column : cache.columns) column.is_read = true;
}

}  // namespace

std::vector<std::string> Cache::column_names(bool read) const {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    if (column.is_read == read && !column.name.empty()) names.push_back(column.name);
  }
  return names;
}

int64_t Cache::unread_columns() const { return std::ranges::count(columns, false, &Column::is_read); }

// Spark times neither columns nor calls. So each is taken to cost the same, and a stored value no more than a long
// string does, since the rest of a slow stage's time goes to something else.
std::vector<AvoidableWork> Cache::work_on_unread_columns() const {
  constexpr double kMostMsPerValue = 0.001;
  constexpr double kMostShare = 0.95;
  std::vector<AvoidableWork> saved;
  for (const FillingStage& stage : stages) {
    int64_t dropped = 0;
    int64_t dropped_calls = 0;
    for (const Column& column : columns) {
      if (column.is_read || column.is_needed) continue;
      ++dropped;
      if (column.stage_id == stage.work.stage_id) dropped_calls += column.calls;
    }
    AvoidableWork& work = saved.emplace_back(stage.work);
    const double on_values = std::min(work.ms * ratio(dropped, std::ssize(columns)),
                                      kMostMsPerValue * static_cast<double>(dropped) * static_cast<double>(stage.rows));
    work.ms = std::min(std::max(on_values, work.ms * ratio(dropped_calls, stage.calls)), work.ms * kMostShare);
  }
  return saved;
}

void CacheLedger::add_query(Inspection& inspection) {
  constexpr size_t kMostCaches = 200;
  const Query& query = inspection.query();
  if (inspection.is_stream()) return;
  has_failed_query_ |= !caches_.empty() && query.status != Status::completed;

  std::map<int64_t, int64_t> reads;  // by RDD id
  for (const StageRef& ref : inspection.stages()) {
    const std::vector<int64_t>& rdds = ref.stage.lineage.cached_rdds;
    const auto is_new = [&](int64_t rdd) { return rdd > forgotten_up_to_ && !caches_.contains(rdd); };
    const bool is_only_one = std::ranges::count_if(rdds, is_new) == 1;
    for (const int64_t rdd : rdds) {
      if (is_new(rdd)) caches_.emplace(rdd, filled_cache(inspection, ref, rdd, is_only_one));
      // AQE fills a cache in a stage of its own.
      reads[rdd] += query.id && ref.stage.rdd == rdd ? 0 : 1;
    }
  }
  if (reads.empty()) return;
  has_failed_query_ |= query.status != Status::completed;

  const Plan& plan = inspection.plan();
  std::multimap<std::optional<int64_t>, NodeIndex> scans;
  for (NodeIndex node = 0; node < plan.size(); ++node) {
    if (plan[node].role == Role::cache_scan) scans.emplace(cache_id(plan, node), node);
  }
  for (const auto& [rdd, stages] : reads) {
    const auto known = caches_.find(rdd);
    if (known == caches_.end()) continue;
    Cache& cache = known->second;
    const auto [first, last] = scans.equal_range(cache.plan_id);
    // One stage can scan it twice, as in a union. Where the scans are not known to be its own, any might be.
    cache.reads += std::max<int64_t>({stages, cache.plan_id ? std::distance(first, last) : std::ssize(scans), 1});
    if (first == last) mark_columns_read(cache, std::nullopt);
    for (auto scan = first; scan != last; ++scan) mark_columns_read(cache, columns_read(plan[scan->second]));
  }
  while (caches_.size() > kMostCaches) forgotten_up_to_ = caches_.extract(caches_.begin()).key();
}

std::map<std::string, std::vector<const Cache*>> CacheLedger::settled(
    const RunInspection& inspection, const std::function<bool(const Cache&)>& test) const {
  const Run& run = inspection.run();
  if (run.status != Status::completed || has_failed_query_ || !run.gaps.empty() || run.skipped_lines > 0 ||
      inspection.waits_for_work()) {
    return {};
  }
  std::map<std::string, std::vector<const Cache*>> groups;
  for (const auto& [rdd, cache] : caches_) {
    const AvoidableWork& work = cache.stages.front().work;
    if (!inspection.outline().has(work.stage_id, work.attempt) || !test(cache)) continue;
    groups[fmt::format("{} {} {}", cache.call_site, fmt::join(cache.tables, ","),
                       fmt::join(cache.column_names(false), ","))]
        .push_back(&cache);
  }
  return groups;
}

}  // namespace sparkwatch
