#include "compare/workload.hpp"

#include <algorithm>
#include <cmath>

#include "model/statistics.hpp"
#include "plan/node_figures.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::compare {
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

}  // namespace

Workload Workload::of(const Query& query, const std::vector<bool>& is_own) {
  Workload run;
  run.runs_ = 1;
  for (const MeasureInfo& info : kMeasures) {
    if (info.adds_up) run.add(info.measure, 0);
  }
  run.add(Measure::time, std::max<int64_t>(query.duration_ms(), 0));
  for (size_t index = 0; index < query.stages.size(); ++index) {
    if (is_own[index]) run.add_stage(*query.stages[index]);
  }
  for (const Node& node : query.plan.nodes) {
    if (const std::optional<int64_t> rows = own_rows(node)) run.raise(Measure::peak_rows, *rows);
  }
  if (const std::optional<int64_t> rows = output_rows(query.plan)) run.add(Measure::output_rows, *rows);
  return run;
}

// Every attempt costs time, but data counts once for each partition, so that a retry does not read as more data.
void Workload::add_stage(const Stage& stage) {
  std::vector<int64_t> rows;
  std::vector<int64_t> bytes;
  for (const StageAttempt& attempt : stage.attempts) {
    add(Measure::spill_bytes, attempt.volume.disk_spill_bytes);
    for (const Task& task : attempt.tasks) {
      add(Measure::task_time, task.run_ms);
      if (task.metric_row == Task::kNotCounted) continue;
      add(Measure::input_bytes, task.volume.input_bytes);
      add(Measure::input_rows, task.volume.input_rows);
      add(Measure::shuffle_bytes, task.volume.shuffle_write_bytes);
      rows.push_back(task.volume.shuffle_read_rows);  // uneven files would hide a hot key
      bytes.push_back(task.volume.bytes_in());
    }
  }
  add(Measure::tasks, std::ssize(rows));
  raise(Measure::skewed_rows, above_median(rows));
  raise(Measure::skewed_bytes, above_median(bytes));
}

void Workload::add(Measure measure, int64_t value) {
  Sum& sum = sums_[static_cast<size_t>(measure)];
  sum = {saturating_add(sum.value, value), 1};
}

void Workload::raise(Measure measure, int64_t value) {
  Sum& sum = sums_[static_cast<size_t>(measure)];
  sum = {std::max(sum.value, value), 1};
}

Workload& Workload::operator+=(const Workload& other) {
  runs_ += other.runs_;
  for (size_t index = 0; index < sums_.size(); ++index) {
    sums_[index].value = saturating_add(sums_[index].value, other.sums_[index].value);
    sums_[index].runs += other.sums_[index].runs;
  }
  return *this;
}

std::optional<int64_t> Workload::total(Measure measure) const {
  const Sum& sum = sums_[static_cast<size_t>(measure)];
  return sum.runs == 0 ? std::nullopt : std::optional(sum.value);
}

std::optional<int64_t> Workload::mean(Measure measure) const {
  const Sum& sum = sums_[static_cast<size_t>(measure)];
  return sum.runs == 0 ? std::nullopt : std::optional(saturating_add(sum.value, sum.runs / 2) / sum.runs);
}

Trend trend_of(const MeasureInfo& info, std::optional<int64_t> before, std::optional<int64_t> after, int64_t runs) {
  constexpr double kLeastShare = 0.2;
  if (!before || !after) return Trend::level;
  const double change = std::abs(static_cast<double>(*after) - static_cast<double>(*before));
  const bool is_small = change * static_cast<double>(runs) < static_cast<double>(info.least_change);
  if (is_small || change < kLeastShare * static_cast<double>(*before)) return Trend::level;
  return *after > *before ? Trend::up : Trend::down;
}

}  // namespace sparkwatch::compare
