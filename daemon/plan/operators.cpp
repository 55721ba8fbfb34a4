#include "plan/operators.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "plan/dialect.hpp"
#include "plan/operator_kinds.hpp"

namespace sparkwatch {
namespace {

template <typename Value, size_t Count>
Value first_mentioned(std::string_view text, const std::array<std::pair<std::string_view, Value>, Count>& choices,
                      Value otherwise) {
  const auto found = std::ranges::find_if(choices, [&](const auto& choice) { return contains(text, choice.first); });
  return found == choices.end() ? otherwise : found->second;
}

std::optional<JoinType> join_type(std::string_view argument) {
  constexpr auto kTypes = std::to_array<std::pair<std::string_view, JoinType>>({{"Inner", JoinType::inner},
                                                                                {"Cross", JoinType::cross},
                                                                                {"LeftOuter", JoinType::left_outer},
                                                                                {"RightOuter", JoinType::right_outer},
                                                                                {"FullOuter", JoinType::full_outer},
                                                                                {"LeftSemi", JoinType::left_semi},
                                                                                {"LeftAnti", JoinType::left_anti},
                                                                                {"LeftSingle", JoinType::other},
                                                                                {"ExistenceJoin", JoinType::other}});
  const auto found = std::ranges::find(kTypes, argument, &std::pair<std::string_view, JoinType>::first);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

// Leaves out the `... 3 more fields` that ends a long list.
Expressions items_of(std::string_view text, std::string_view label = "") {
  Expressions items = list_after(text, label);
  if (!items.empty() && items.back().starts_with("... ")) items.pop_back();
  return items;
}

std::string_view after_name(const Node& node) {
  const std::string_view text = node.text;
  const size_t space = text.find(' ');
  return space == std::string_view::npos ? std::string_view() : text.substr(space + 1);
}

bool prints_columns_first(const Node& node) {
  const Engine* engine = engine_of(node);
  return engine != nullptr && std::ranges::count(engine->prints_columns_first, node.role) > 0;
}

// [input], [Partial], [keys], [functions], where an empty list is left out, and the mode with it if it is the last.
Aggregate aggregate_from_lists(const Node& node) {
  Aggregate aggregate;
  bool has_mode = false;
  Expressions lists;
  for (const std::string_view argument : split_outside_brackets(read_arguments(node))) {
    if (argument.starts_with('[') && argument.find_first_of("#(") != std::string_view::npos) {
      lists.push_back(argument);
    } else {
      has_mode =
          has_mode || contains(argument, "Partial") || contains(argument, "Final") || contains(argument, "Complete");
    }
  }
  if (lists.size() > 1 || (has_mode && !lists.empty())) aggregate.functions = items_of(lists.back());
  if (lists.size() > (aggregate.functions.empty() ? 0U : 1U)) aggregate.keys = items_of(lists.front());
  return aggregate;
}

// unboundedpreceding$(), currentrow$(), or an offset that is negative if it precedes.
std::string frame_bound(std::string_view bound) {
  if (contains(bound, "unboundedpreceding")) return "UNBOUNDED PRECEDING";
  if (contains(bound, "unboundedfollowing")) return "UNBOUNDED FOLLOWING";
  if (contains(bound, "currentrow")) return "CURRENT ROW";
  if (bound.starts_with('-')) return std::string(bound.substr(1)) + " PRECEDING";
  // An interval has its sign inside, and is left as Spark writes it.
  return std::string(bound) + (contains(bound, "-") ? "" : " FOLLOWING");
}

// specifiedwindowframe(RowFrame, -3, currentrow$())
std::string frame_of(std::string_view call, std::string_view specification) {
  constexpr auto kFrameless = std::to_array<std::string_view>(
      {"row_number", "rank", "dense_rank", "percent_rank", "ntile", "cume_dist", "lag", "lead"});
  if (std::ranges::count(kFrameless, call.substr(0, call.find('('))) > 0) return {};
  const Expressions parts =
      split_outside_brackets(bracketed(specification, specification.find('(', specification.find("windowframe("))));
  if (parts.size() != 3) return {};
  return (parts[0] == "RowFrame" ? "ROWS BETWEEN " : "RANGE BETWEEN ") + frame_bound(parts[1]) + " AND " +
         frame_bound(parts[2]);
}

}  // namespace

std::string_view operator_name(const Node& node) {
  const std::string_view name = node.name;
  const std::string_view first = leading_word(name);
  if (node.role == Role::cache_scan) return "InMemoryTableScan";
  const bool has_second_word =
      first == "Execute" || (node.role == Role::scan && contains(first, "Scan") && !contains(first, "BatchScan"));
  if (!has_second_word || !name.substr(first.size()).starts_with(' ')) return first;
  const size_t end = first.size() + 1 + leading_word(name.substr(first.size() + 1)).size();
  // Some scans are followed by their table, with no format before it.
  return name.substr(end).starts_with('.') || name.substr(end).starts_with('_') ? first : trimmed(name.substr(0, end));
}

std::string_view read_arguments(const Node& node) {
  const std::string_view arguments = after_name(node);
  if (!prints_columns_first(node) || !arguments.starts_with('[')) return arguments;
  const std::string_view columns = bracketed(arguments, 0);
  const std::string_view rest = arguments.substr(std::min(columns.size() + 2, arguments.size()));
  return contains(columns, "#") && rest.starts_with(", ") ? rest.substr(2) : arguments;
}

std::string_view read_own_words(const Node& node) {
  std::string_view words = read_arguments(node);
  // "Execute InsertIntoHadoopFsRelationCommand" repeats the end of its name.
  const std::string_view first = words.substr(0, words.find(' '));
  if (node.name.ends_with(first)) words.remove_prefix(std::min(first.size() + 1, words.size()));
  // An engine's conversions and batching have only internal arguments.
  const bool is_internal = node.role == Role::pass_through && node.engine != 0 && !is_coalesce(node);
  return is_internal || contains(words, "$$Lambda") ? std::string_view() : words;
}

std::string_view without_default_order(std::string_view term) {
  if (term.ends_with(" ASC NULLS FIRST")) term.remove_suffix(std::string_view(" ASC NULLS FIRST").size());
  if (term.ends_with(" DESC NULLS LAST")) term.remove_suffix(std::string_view(" NULLS LAST").size());
  return term;
}

Expressions read_list(const Node& node) {
  return list_after(prints_columns_first(node) ? read_arguments(node) : std::string_view(node.text));
}

Expressions read_udf_arguments(const Node& node) {
  Expressions arguments;
  for (const std::string_view call : read_list(node)) arguments.push_back(bracketed(call, call.find('(')));
  return arguments;
}

std::optional<Cast> find_cast(std::string_view key) {
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"tinyint", "smallint", "int", "bigint", "float", "double", "decimal", "string", "date", "timestamp", "binary"});
  while (key.starts_with("knownfloatingpointnormalized(") || key.starts_with("normalizenanandzero("))
    key = bracketed(key, key.find('('));
  if (!key.starts_with("cast(") && !key.starts_with("ansi_cast(")) return std::nullopt;
  const Expressions parts = split_outside_brackets(bracketed(key, key.find('(')), " as ");
  const auto type =
      parts.size() == 2 ? std::ranges::find(kTypes, parts[1].substr(0, parts[1].find('('))) : kTypes.end();
  return type == kTypes.end() ? std::nullopt : std::optional(Cast{parts[0], *type});
}

std::string_view read_first_argument(const Node& node) {
  const Expressions arguments = split_outside_brackets(read_arguments(node));
  return arguments.empty() ? std::string_view() : arguments.front();
}

// SortMergeJoin [a#1], [b#2], Inner, (x#3 < y#4). Vendors reorder the arguments and add flags.
Join read_join(const Node& node) {
  constexpr auto kStrategies =
      std::to_array<std::pair<std::string_view, JoinStrategy>>({{"NestedLoop", JoinStrategy::nested_loop},
                                                                {"Cartesian", JoinStrategy::cartesian},
                                                                {"Broadcast", JoinStrategy::broadcast_hash},
                                                                {"Hash", JoinStrategy::shuffled_hash}});
  Join join{.strategy = first_mentioned(node.name, kStrategies, JoinStrategy::sort_merge),
            .skew_split = contains(node.name, "skew=true")};
  int lists = 0;
  for (const std::string_view argument : split_outside_brackets(read_arguments(node))) {
    const std::string_view word = argument.substr(0, argument.find('('));
    if (argument.starts_with('[')) {
      if (++lists <= 2 && contains(argument, "#")) (lists == 1 ? join.left_keys : join.right_keys) = items_of(argument);
    } else if (const std::optional<JoinType> type = join_type(word)) {
      join.type = *type;
      join.type_name = word;
    } else if (word.ends_with("BuildLeft") || word.ends_with("BuildRight")) {
      join.build_side = word.ends_with("Left") ? Side::left : Side::right;
    } else if (join.condition.empty() && contains(argument, "#")) {
      join.condition = argument;
    }
  }
  // condition = [ leftOnly = null, rightOnly = null, both = null, full = (a#1 < b#2) ]
  if (is_stream_stream_join(node)) join.condition = {};
  return join;
}

// Exchange hashpartitioning(k#1, 200), ENSURE_REQUIREMENTS, [plan_id=381]
Shuffle read_shuffle(const Node& node) {
  constexpr auto kPartitionings =
      std::to_array<std::pair<std::string_view, Partitioning>>({{"hash", Partitioning::hash},
                                                                {"range", Partitioning::range},
                                                                {"ound", Partitioning::round_robin},
                                                                {"ingle", Partitioning::single}});
  constexpr auto kOrigins = std::to_array<std::pair<std::string_view, ShuffleOrigin>>(
      {{"ENSURE_REQUIREMENTS", ShuffleOrigin::planner},
       {"REQUIRED_BY_STATEFUL_OPERATOR", ShuffleOrigin::planner},
       {"REPARTITION_BY_NUM", ShuffleOrigin::repartition_by_number},
       {"REPARTITION_WITH_NUM", ShuffleOrigin::repartition_by_number},
       {"REPARTITION", ShuffleOrigin::repartition_by_column},
       {"REBALANCE", ShuffleOrigin::rebalance}});
  const Expressions arguments = split_outside_brackets(read_arguments(node));
  if (arguments.empty()) return {};
  const std::string_view call = arguments.front();
  Shuffle shuffle{
      .partitioning = first_mentioned(call.substr(0, call.find('(')), kPartitionings, Partitioning::unknown),
      .keys = split_outside_brackets(bracketed(call, call.find('(')))};
  if (arguments.size() > 1) shuffle.origin = first_mentioned(arguments[1], kOrigins, ShuffleOrigin::unknown);
  if (arguments.size() > 2 && shuffle.origin == ShuffleOrigin::rebalance)
    std::from_chars(arguments[2].data(), arguments[2].data() + arguments[2].size(), shuffle.advisory_bytes);
  if (shuffle.partitioning == Partitioning::single) shuffle.partitions = 1;
  if (!shuffle.keys.empty() && !contains(shuffle.keys.back(), "#")) {
    const std::string_view count = shuffle.keys.back();
    std::from_chars(count.data(), count.data() + count.size(), shuffle.partitions);
    shuffle.keys.pop_back();
  }
  return shuffle;
}

ShuffleRead read_shuffle_read(const Node& node) {
  const std::string_view how = read_arguments(node);
  return {.coalesced = contains(how, "coalesced"), .skewed = contains(how, "skewed"), .local = contains(how, "local")};
}

// HashAggregate(keys=[k#1], functions=[partial_sum(v#2)]); SortAggregate writes `key=`.
Aggregate read_aggregate(const Node& node) {
  Aggregate aggregate = prints_columns_first(node)
                            ? aggregate_from_lists(node)
                            : Aggregate{.keys = items_of(node.text), .functions = items_of(node.text, "functions=")};
  aggregate.partial = std::ranges::any_of(aggregate.functions, [](std::string_view function) {
    return function.starts_with("partial_") || function.starts_with("merge_");
  });
  return aggregate;
}

// Window [functions], [partition keys], [order], where an empty list is left out. Only an order has directions.
Window read_window(const Node& node) {
  Window window;
  const Expressions arguments = split_outside_brackets(read_arguments(node));
  for (size_t at = 1; at < arguments.size(); ++at) {
    if (!arguments[at].starts_with('[') || !contains(arguments[at], "#")) continue;
    (contains(arguments[at], " NULLS ") ? window.order : window.partition_keys) = items_of(arguments[at]);
  }
  return window;
}

// sum(v#1) windowspecdefinition(k#2, specifiedwindowframe(...)) AS total#3
std::vector<WindowFunction> read_window_functions(const Node& node) {
  std::vector<WindowFunction> functions;
  for (const std::string_view item : read_list(node)) {
    const size_t specification = item.find("windowspecdefinition(");
    if (specification == std::string_view::npos) continue;
    const std::string_view call = item.substr(0, item.rfind(' ', specification));
    functions.push_back({call, frame_of(call, item.substr(specification))});
  }
  return functions;
}

}  // namespace sparkwatch
