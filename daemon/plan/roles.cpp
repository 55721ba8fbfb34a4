#include <algorithm>
#include <array>

#include "plan/operators.hpp"

namespace sparkwatch {
namespace {

std::string_view leading_word(std::string_view text) {
  const auto end = std::ranges::find_if_not(text, [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
  });
  return {text.begin(), end};
}

struct Rule {
  std::string_view part;  // of the operator's first word, so that it also fits GpuSort, PhotonAgg and CometFilter
  Role role;
};

// The first that fits applies.
constexpr auto kRules = std::to_array<Rule>({
    {"WholeStageCodegen", Role::codegen},
    {"InputAdapter", Role::wrapper},
    {"QueryStage", Role::wrapper},
    {"Project", Role::project},
    {"AdaptiveSparkPlan", Role::adaptive_plan},
    {"Reused", Role::reused},
    {"Subquery", Role::subquery},
    {"AQEShuffleRead", Role::shuffle_read},
    {"CustomShuffleReader", Role::shuffle_read},
    {"BroadcastExchange", Role::broadcast},
    {"ExchangeSource", Role::pass_through},
    {"ShuffleMapStage", Role::pass_through},
    {"ResultStage", Role::pass_through},
    {"Exchange", Role::shuffle},
    {"Join", Role::join},
    {"Cartesian", Role::join},
    {"InMemoryTableScan", Role::cache_scan},
    {"Scan", Role::scan},
    {"Range", Role::scan},
    {"Filter", Role::filter},
    {"Limit", Role::limit},
    {"Window", Role::window},
    {"Python", Role::python},
    {"InPandas", Role::python},
    {"InArrow", Role::python},
    {"Agg", Role::aggregate},
    {"Sort", Role::sort},
    {"Generate", Role::generate},
    {"Expand", Role::expand},
    {"Union", Role::union_all},
    {"ColumnarToRow", Role::pass_through},
    {"RowToColumnar", Role::pass_through},
    {"Coalesce", Role::pass_through},
    {"WriteFiles", Role::pass_through},
    {"CollectMetrics", Role::pass_through},
    {"EventTimeWatermark", Role::pass_through},
    {"AppendData", Role::write},
    {"Overwrite", Role::write},
    {"WriteTo", Role::write},
});

}  // namespace

Role role_of(std::string_view node_name) {
  const std::string_view word = leading_word(node_name);
  if (word == "TakeOrderedAndProject") return Role::limit;
  if (word == "Execute")
    return contains(node_name, "Insert") || contains(node_name, "Write") ? Role::write : Role::other;
  if (node_name.starts_with("Scan In-memory")) return Role::cache_scan;
  const auto rule = std::ranges::find_if(kRules, [&](const Rule& each) { return contains(word, each.part); });
  return rule == kRules.end() ? Role::other : rule->role;
}

std::string_view operator_name(const Node& node) {
  const std::string_view name = node.name;
  const std::string_view first = leading_word(name);
  if (node.role == Role::cache_scan) return "InMemoryTableScan";
  const bool has_second_word = first == "Execute" || (first.ends_with("Scan") && !first.ends_with("BatchScan"));
  if (!has_second_word || !name.substr(first.size()).starts_with(' ')) return first;
  return trimmed(name.substr(0, first.size() + 1 + leading_word(name.substr(first.size() + 1)).size()));
}

}  // namespace sparkwatch
