#include "plan/node_figures.hpp"

#include <algorithm>
#include <initializer_list>

#include "model/statistics.hpp"
#include "plan/dialect.hpp"

namespace sparkwatch {
namespace {

std::optional<int64_t> first_total(const Node& node, std::initializer_list<Meaning> meanings) {
  for (const Meaning meaning : meanings) {
    if (const std::optional<int64_t> total = node.total(meaning)) return total;
  }
  return std::nullopt;
}

}  // namespace

std::span<const NodeIndex> inputs_of(const Plan& plan, NodeIndex node) {
  const std::vector<NodeIndex>& children = plan[node].children;
  if (plan[node].role == Role::reused) return children;
  const auto first_subquery = std::ranges::find_if(children, [&](NodeIndex child) {
    return plan[child].role == Role::subquery || plan[child].name == "ReusedSubquery";
  });
  return {children.begin(), first_subquery};
}

bool shuffles_batches(const Node& shuffle) {
  const Engine* engine = engine_of(shuffle);
  return engine != nullptr && engine->shuffles_batches;
}

std::optional<int64_t> own_rows(const Node& node) {
  if (node.role == Role::shuffle && !shuffles_batches(node))
    return first_total(node, {Meaning::shuffle_rows_written, Meaning::rows});
  return node.total(Meaning::rows);
}

std::optional<int64_t> own_time_ms(const Node& node) {
  if (const std::optional<int64_t> whole = node.total(Meaning::own_time)) return whole;
  const std::optional<int64_t> steps = node.total(Meaning::step_time);
  const std::optional<int64_t> writing = node.total(Meaning::shuffle_write_time);
  return writing ? saturating_add(steps.value_or(0), *writing) : steps;
}

std::optional<int64_t> own_bytes(const Node& node) {
  return first_total(node, {Meaning::file_bytes_read, Meaning::file_bytes_written, Meaning::shuffle_bytes_written,
                            Meaning::data_size});
}

std::optional<int64_t> own_spill_bytes(const Node& node) {
  return first_total(node, {Meaning::memory_spill, Meaning::disk_spill});
}

bool is_shuffle_write_metric(const Metric& metric) {
  return metric.meaning == Meaning::shuffle_rows_written || metric.meaning == Meaning::shuffle_bytes_written ||
         metric.meaning == Meaning::shuffle_write_time || metric.meaning == Meaning::data_size;
}

}  // namespace sparkwatch
