#include "reconstructor/plan_figures.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "model/statistics.hpp"
#include "plan/node_figures.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

// An accumulator's values in one stage, or one update from the driver.
struct Contribution {
  int64_t accumulator = 0;
  const Stage* stage = nullptr;
  const MetricColumn* column = nullptr;
  int64_t total = 0;

  [[nodiscard]] bool counts() const { return stage == nullptr || stage->has_job; }
};

std::vector<Contribution> contributions_to(const Query& query) {
  std::vector<Contribution> all;
  for (const auto& stage : query.stages) {
    for (const MetricColumn& column : stage->metrics.columns()) {
      all.push_back({column.accumulator(), stage.get(), &column, column.total()});
    }
  }
  for (const auto& [id, value] : query.driver_updates) all.push_back({.accumulator = id, .total = value});
  std::ranges::sort(all, {}, [](const Contribution& part) { return std::pair(part.accumulator, !part.counts()); });
  return all;
}

boost::unordered_flat_map<int64_t, std::span<const Contribution>> grouped(const std::vector<Contribution>& sorted) {
  boost::unordered_flat_map<int64_t, std::span<const Contribution>> groups(sorted.size());
  for (auto first = sorted.begin(), last = first; first != sorted.end(); first = last) {
    while (last != sorted.end() && last->accumulator == first->accumulator) ++last;
    groups.try_emplace(first->accumulator, first, last);
  }
  return groups;
}

// As in the History Server: a stage gives a value for every partition, zero where none was reported. Negative values
// mean "not set" and are dropped, and so are an average's zeros.
Figures aggregate(std::span<const Contribution> contributions, Unit unit, std::vector<int64_t>& positives) {
  Figures figures;
  if (unit == Unit::count) {
    for (const Contribution& part : contributions) figures.total = saturating_add(figures.total, part.total);
    return figures;
  }
  size_t stored = 0;
  for (const Contribution& part : contributions) stored += part.column == nullptr ? 1 : part.column->stored_rows();
  if (positives.size() < stored) positives.resize(stored);
  auto end = positives.begin();
  int64_t zeros = 0;
  const auto add = [&](int64_t value) {
    *end = value;
    end += value > 0 ? 1 : 0;
    zeros += value == 0 ? 1 : 0;
  };
  for (const Contribution& part : contributions) {
    if (part.column == nullptr) {
      add(part.total);
      continue;
    }
    part.column->each_stored([&](size_t /*row*/, int64_t value) { add(value); });
    zeros +=
        std::max(part.stage->partitions, part.stage->metrics.rows()) - static_cast<int64_t>(part.column->stored_rows());
  }
  const std::span<int64_t> values(positives.begin(), end);
  if (values.empty()) return figures;
  if (unit == Unit::ratio) zeros = 0;
  int64_t least = values.front();
  for (const int64_t value : values) {
    figures.total = std::min(figures.total + std::min(value, kLargestSum), kLargestSum);
    figures.max = std::max(figures.max, value);
    least = std::min(least, value);
  }
  figures.min = zeros > 0 ? 0 : least;
  if (const int64_t middle = (zeros + std::ssize(values)) / 2 - zeros; middle >= 0) {
    if (least < figures.max) std::nth_element(values.begin(), values.begin() + middle, values.end());
    figures.median = values[static_cast<size_t>(middle)];
  }
  return figures;
}

void add_once(std::vector<int32_t>& ids, int32_t id) {
  if (const auto at = std::ranges::lower_bound(ids, id); at == ids.end() || *at != id) ids.insert(at, id);
}

bool ends_stage(const Node& node) {
  return node.role == Role::shuffle || node.role == Role::broadcast || node.role == Role::subquery;
}

// Operators without task metrics ran with their neighbours on the same side of an exchange.
void place_by_neighbours(Plan& plan, const std::vector<std::vector<int32_t>>& writers) {
  std::vector<std::vector<int32_t>> given(plan.nodes.size());  // the stages that take each node's output
  for (NodeIndex index = plan.size() - 1; index >= 0; --index) {
    Node& node = plan[index];
    if (ends_stage(node)) continue;
    if (node.stage_ids.empty() && node.role != Role::cache_scan) {
      for (const NodeIndex input : inputs_of(plan, index)) {
        for (const int32_t id : given[input]) add_once(node.stage_ids, id);
      }
    }
    // A wrapper with metrics of its own stands above a shuffle, but runs in the stage that writes it.
    const bool passes_on = node.role == Role::wrapper && node.children.size() == 1;
    given[index] = passes_on ? given[node.children.front()] : node.stage_ids;
  }
  for (Node& node : plan.nodes) {
    if (!node.stage_ids.empty() || node.parent == kNoNode || ends_stage(node)) continue;
    const Node& parent = plan[node.parent];
    // A cached plan runs only in the execution that fills the cache.
    if (parent.role == Role::cache_scan) continue;
    node.stage_ids = ends_stage(parent) ? writers[node.parent] : parent.stage_ids;
  }
  // Where no operator in a stage has metrics, the shuffle that it reads is all there is to go by.
  for (NodeIndex index = plan.size() - 1; index >= 0; --index) {
    Node& node = plan[index];
    if (!node.stage_ids.empty() || ends_stage(node) || node.role == Role::cache_scan) continue;
    for (const NodeIndex input : inputs_of(plan, index)) {
      for (const int32_t id : plan[input].stage_ids) {
        if (!std::ranges::binary_search(writers[input], id)) add_once(node.stage_ids, id);
      }
    }
  }
}

// Where an operator of its own reads a shuffle, the shuffle's metrics name only the stages that wrote it.
void add_shuffle_readers(Plan& plan) {
  for (NodeIndex index = 0; index < plan.size(); ++index) {
    if (plan[index].role == Role::shuffle || plan[index].metric(Meaning::shuffle_bytes_read) == nullptr ||
        !is_scaffolding(plan[index]))
      continue;
    NodeIndex below = index;
    while (is_scaffolding(plan[below]) && plan[below].children.size() == 1) below = plan[below].children.front();
    if (plan[below].role != Role::shuffle) continue;
    for (const int32_t id : plan[index].stage_ids) add_once(plan[below].stage_ids, id);
  }
}

}  // namespace

void fill_figures(Plan& plan, const Query& query) {
  const std::vector<Contribution> all = contributions_to(query);
  const auto by_accumulator = grouped(all);
  std::vector<std::vector<int32_t>> writers(plan.nodes.size());
  std::vector<int64_t> scratch;
  for (NodeIndex index = 0; index < plan.size(); ++index) {
    Node& node = plan[index];
    for (Metric& metric : node.metrics) {
      const auto found = by_accumulator.find(metric.accumulator);
      if (found == by_accumulator.end()) continue;
      const std::span<const Contribution> own = found->second;
      const std::span<const Contribution> counted(own.begin(),
                                                  std::ranges::partition_point(own, &Contribution::counts));
      if (!counted.empty()) metric.figures = aggregate(counted, metric.unit, scratch);
      for (const Contribution& part : own) {
        // Old releases report -1 from tasks that merely carried the operator.
        if (part.stage == nullptr || part.total < 0) continue;
        add_once(node.stage_ids, part.stage->id);
        if (node.role == Role::shuffle && is_shuffle_write_metric(metric)) add_once(writers[index], part.stage->id);
      }
    }
  }
  place_by_neighbours(plan, writers);
  add_shuffle_readers(plan);
  for (NodeIndex index = 0; index < plan.size(); ++index) {
    for (const int32_t id : plan[index].stage_ids) plan.nodes_by_stage[id].push_back(index);
  }
}

}  // namespace sparkwatch
