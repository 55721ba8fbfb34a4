#include "pipeline/summariser.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "compare/outline.hpp"
#include "compare/setting_diff.hpp"
#include "compare/time_use.hpp"
#include "model/hash.hpp"
#include "model/statistics.hpp"
#include "plan/expressions.hpp"
#include "plan/node_figures.hpp"
#include "plan/plan_walks.hpp"
#include "reconstructor/plan_builder.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch {
namespace {

int64_t above_median(const std::vector<int64_t>& values) {
  return values.empty() ? 0 : saturating_add(std::ranges::max(values), -median(values));
}

// A write that counts nothing itself takes all the rows of its input.
std::optional<int64_t> output_rows(const Plan& plan) {
  const NodeIndex top = plan.nodes.empty() ? kNoNode : row_source(plan, 0);
  if (top == kNoNode) return std::nullopt;
  const bool only_passes = plan[top].role == Role::write && !own_rows(plan[top]) && !plan[top].children.empty();
  return rows_from(plan, only_passes ? plan[top].children.front() : top);
}

// By row of the stage's metrics. Spark reports what a task reads from a cache as input too, so in a stage with a cache
// only the tasks that ran a table's scan count.
std::vector<bool> tasks_that_read_tables(const Stage& stage, const Plan& plan) {
  const std::span<const NodeIndex> nodes = plan.nodes_in(stage.id);
  const bool has_cache =
      std::ranges::any_of(nodes, [&](NodeIndex node) { return plan[node].role == Role::cache_scan; });
  std::vector<bool> read(static_cast<size_t>(stage.metrics.rows()), !has_cache);
  for (const NodeIndex node : nodes) {
    if (!has_cache || plan[node].role != Role::scan) continue;
    for (const Metric& metric : plan[node].metrics) {
      const MetricColumn* column = stage.metrics.find(metric.accumulator);
      if (column == nullptr) continue;
      column->each_stored([&](size_t row, int64_t value) { read[row] = read[row] || value > 0; });
    }
  }
  return read;
}

// Every attempt costs time, but data counts once for each partition, so that a retry does not read as more data.
void add_tasks(Workload& work, const Stage& stage, const Plan& plan) {
  const std::vector<bool> read_tables = tasks_that_read_tables(stage, plan);
  std::vector<int64_t> rows;
  std::vector<int64_t> bytes;
  for (const StageAttempt& attempt : stage.attempts) {
    work.add(Measure::spill_bytes, attempt.volume.disk_spill_bytes);
    for (const Task& task : attempt.tasks) {
      work.add(Measure::task_time, task.run_ms);
      if (task.metric_row == Task::kNotCounted) continue;
      if (const auto row = static_cast<size_t>(task.metric_row); row >= read_tables.size() || read_tables[row]) {
        work.add(Measure::input_bytes, task.volume.input_bytes);
        work.add(Measure::input_rows, task.volume.input_rows);
      }
      work.add(Measure::shuffle_bytes, task.volume.shuffle_write_bytes);
      rows.push_back(task.volume.shuffle_read_rows);  // uneven files would hide a hot key
      bytes.push_back(task.volume.bytes_in());
    }
  }
  work.add(Measure::tasks, std::ssize(rows));
  work.raise(Measure::skewed_rows, above_median(rows));
  work.raise(Measure::skewed_bytes, above_median(bytes));
}

// A trait says what is done to which column: "Scan parquet orders total". Its two ends count together and each word by
// itself, so that another format, another table name or a column that moves from a filter to a join changes little.
std::vector<uint64_t> features_of(const Traits& traits) {
  std::set<uint64_t> features;
  for (const std::string& trait : traits) {
    const Expressions words = split_outside_brackets(trait, " ");
    if (words.size() > 1) features.insert(stable_hash(words.back(), stable_hash(words.front())));
    for (const std::string_view word : words) features.insert(stable_hash(word));
  }
  return {features.begin(), features.end()};
}

std::string title_of(const Query& query) {
  const std::string& text = query.description;
  // "orders\nid = ...\nrunId = ...\nbatch = 7", where only the name lasts from one run to the next.
  if (const size_t ids = text.find("\nid = "); query.batch && ids != std::string::npos) {
    return ids == 0 ? "stream" : "stream " + text.substr(0, ids);
  }
  return text.empty() && !query.stages.empty() ? query.stages.back()->call_site : text;
}

// Stopping a stream cancels the batch that is under way, which then fails although none of its tasks did.
bool is_stopped_batch(const Query& query) {
  const auto has_failures = [](const auto& stage) {
    return std::ranges::any_of(stage->attempts, [](const StageAttempt& attempt) { return !attempt.failures.empty(); });
  };
  return query.batch && query.status == Status::failed && std::ranges::none_of(query.stages, has_failures);
}

}  // namespace

void Summariser::add_stage(const StageSummary& stage) {
  summary_.stages += stage.attempt == 0 ? 1 : 0;
  summary_.task_attempts += stage.succeeded_tasks + stage.failed_tasks + stage.killed_tasks;
}

void Summariser::add_query(Query& query) {
  if (query.started_at >= latest_start_) {
    latest_start_ = query.started_at;
    summary_.last_query_completed = query.status == Status::completed || is_stopped_batch(query);
  }
  if (query.is_quick_command()) return;
  summary_.queries += query.continues_batch ? 0 : 1;
  summary_.failed_queries += query.status == Status::failed ? 1 : 0;
  // Such a query may only wrap a write that is a query of its own, with the same shape and time.
  if (query.stages.empty() && query.status == Status::completed) return;
  const Workload work = workload_of(query);
  summary_.work += work;
  if (max_shapes_ > 0) add_to_shape(query, work);
}

Workload Summariser::workload_of(const Query& query) {
  Workload work = Workload::of_runs(1);
  work.add(Measure::time, std::max<int64_t>(query.duration_ms(), 0));
  std::erase_if(counted_stages_, [](const auto& entry) { return entry.second.expired(); });
  for (const auto& stage : query.stages) {
    // A stage that overlapping queries share counts for the first to end.
    if (stage->attempts.empty() || !counted_stages_.emplace(stage->id, stage).second) continue;
    add_tasks(work, *stage, query.plan);
    for (const StageAttempt& attempt : stage->attempts)
      summary_.peak_cores = std::max(summary_.peak_cores, attempt.cores);
  }
  for (const Node& node : query.plan.nodes) {
    if (const std::optional<int64_t> rows = own_rows(node)) work.raise(Measure::peak_rows, *rows);
  }
  if (const std::optional<int64_t> rows = output_rows(query.plan)) work.add(Measure::output_rows, *rows);
  return work;
}

void Summariser::add_open_period(Period period) {
  constexpr size_t kMostPeriods = 1000;
  for (; !open_periods_.empty() && open_periods_.back().to >= period.from; open_periods_.pop_back()) {
    const Period last = open_periods_.back();
    summary_.query_ms -= last.ms();
    period = {std::min(period.from, last.from), std::max(period.to, last.to)};
  }
  summary_.query_ms += open_periods_.emplace_back(period).ms();
  if (open_periods_.size() > kMostPeriods) open_periods_.pop_front();
}

void Summariser::add_to_shape(Query& query, const Workload& work) {
  add_open_period({query.started_at, std::max(query.started_at, query.latest_event_at)});
  summary_.has_stream |= query.batch.has_value();
  compare::SettingValues settings;
  compare::fill_in_settings(settings, query.properties);
  compare::fill_in_settings(settings, run_.properties);
  compare::merge_settings(summary_.query_settings, std::move(settings));

  const Plan initial = build_initial_plan(query);
  const ColumnNames names(initial);
  const Traits traits = traits_of(query, initial, names);
  if (query.shape.empty()) query.shape = query_shape(traits);

  const bool completed = query.status == Status::completed;
  QuerySummary one{.shape = query.shape,
                   .description = title_of(query),
                   .execution_id = query.id,
                   .job_id = query.job_id,
                   .order = summary_.queries,
                   .failed_runs = query.status == Status::failed ? 1 : 0,
                   .planned = compare::outline_of(initial, names)};
  (completed ? one.completed : one.cut_short) = work;
  if (completed) one.time_use = compare::time_use_of(run_, query);
  if (completed) one.executed = compare::with_final_joins(one.planned, initial, names, query.plan);

  auto& shapes = summary_.by_shape;
  if (const auto known = shapes.find(query.shape); known != shapes.end()) return known->second.add(one);
  one.features = features_of(traits);
  for (const auto& [fact, count] : one.planned) {
    if (!fact.table.empty()) one.tables.insert(fact.table);
  }
  shapes.emplace(query.shape, std::move(one));
  if (shapes.size() <= max_shapes_) return;
  const auto time_taken = [](const auto& shape) { return shape.second.workload().total(Measure::time); };
  shapes.erase(std::ranges::min_element(shapes, {}, time_taken));
  ++summary_.dropped_shapes;
}

}  // namespace sparkwatch
