#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace sparkwatch {

enum class Unit : uint8_t { count, bytes, ms, ns, ratio };

const char* name_of(Unit unit);

// Over a metric's tasks and driver updates. A `count` has only a total. A `ratio` has no total, and its other figures
// are in tenths, as Spark stores them.
struct Figures {
  int64_t total = 0;
  int64_t min = 0;
  int64_t median = 0;
  int64_t max = 0;
};

// What a metric measures, whatever its engine or table format calls it.
enum class Meaning : uint8_t {
  unknown,
  rows,
  data_size,  // of a shuffle or a broadcast, uncompressed
  peak_memory,
  memory_spill,  // the size that the spilled data had in memory
  disk_spill,
  own_time,   // all of an operator's time, without its inputs'
  step_time,  // a part of that
  shuffle_write_time,
  codegen_time,
  shuffle_rows_written,
  shuffle_bytes_written,
  shuffle_rows_read,
  shuffle_bytes_read,
  partitions,
  skewed_partitions,
  skewed_splits,
  files_read,
  file_bytes_read,
  files_skipped,  // by a table format's statistics; a skipped list of files counts as one
  table_partitions_read,
  files_written,
  file_bytes_written,
  table_partitions_written,
};

struct Metric {
  std::string name;
  int64_t accumulator = 0;
  Unit unit = Unit::count;
  Meaning meaning = Meaning::unknown;
  std::optional<Figures> figures;  // empty if nothing reported it, which is not zero
};

// What an operator does, whichever vendor's class implements it.
enum class Role : uint8_t {
  other,
  adaptive_plan,
  codegen,  // WholeStageCodegen
  wrapper,  // InputAdapter and the query stages
  reused,   // ReusedExchange, ReusedSubquery: the child is a copy of the original
  subquery,
  shuffle,
  broadcast,
  shuffle_read,  // AQEShuffleRead
  scan,
  cache_scan,
  filter,
  project,
  join,
  aggregate,
  window,
  sort,
  generate,
  expand,
  union_all,
  limit,
  python,
  write,
  pass_through,  // any other operator that hands on its input's rows one for one
};

using NodeIndex = int32_t;
constexpr NodeIndex kNoNode = -1;

// An operator in the tree as Spark logs it, with wrappers and with full copies under reused exchanges.
struct Node {
  std::string name;
  std::string text;  // Spark's simpleString: holds literals and paths, so never send it anywhere
  std::vector<std::pair<std::string, std::string>> metadata;
  std::vector<Metric> metrics;

  NodeIndex parent = kNoNode;
  std::vector<NodeIndex> children;  // real inputs first, then subqueries
  NodeIndex subtree_end = 0;        // its descendants are the nodes after it and before this index

  Role role = Role::other;
  uint8_t engine = 0;                 // 0 for Spark's own operators; see `engine_of`
  std::optional<int32_t> id;          // in the History Server's graph; empty for nodes that it hides
  std::optional<int32_t> codegen_id;  // the n of `*(n)`; 0 where Spark did not number its groups
  bool is_copy = false;               // repeats an earlier node with the same accumulators; never add it up
  std::vector<int32_t> stage_ids;     // the stages that ran it; for a shuffle, its writers and its readers

  // The first metric with that meaning, and the sum of all that have it. Times are in milliseconds.
  [[nodiscard]] const Metric* metric(Meaning meaning) const;
  [[nodiscard]] std::optional<int64_t> total(Meaning meaning) const;
  [[nodiscard]] std::string_view metadata_value(std::string_view key) const;
};

struct Edge {
  int32_t from = 0;  // the child's id
  int32_t to = 0;
};

// Nodes are in pre-order, so a loop forwards meets parents first and a loop backwards meets children first. Plans can
// be thousands of operators deep: never recurse over one.
struct Plan {
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::unordered_map<int32_t, std::vector<NodeIndex>> nodes_by_stage;  // the inverse of Node::stage_ids

  [[nodiscard]] const Node& operator[](NodeIndex index) const { return nodes[static_cast<size_t>(index)]; }
  [[nodiscard]] Node& operator[](NodeIndex index) { return nodes[static_cast<size_t>(index)]; }
  [[nodiscard]] NodeIndex size() const { return static_cast<NodeIndex>(nodes.size()); }
  // In the plan's order.
  [[nodiscard]] std::span<const NodeIndex> nodes_in(int32_t stage_id) const;
};

}  // namespace sparkwatch
