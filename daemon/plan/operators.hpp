#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/plan.hpp"
#include "plan/expressions.hpp"

// Reads Spark's operator strings, on demand. Expressions come back as views of the node, with their `#123` ids and
// their literals; they can be cut short. Only ColumnNames gives text that may be sent elsewhere.
namespace sparkwatch {

struct TableFormat;

// The operator without its table, query, `(skew=true)` or codegen number: "Scan parquet", "SortMergeJoin".
std::string_view operator_name(const Node& node);

enum class JoinStrategy : uint8_t { sort_merge, shuffled_hash, broadcast_hash, nested_loop, cartesian };
enum class JoinType : uint8_t { inner, cross, left_outer, right_outer, full_outer, left_semi, left_anti, other };
enum class Side : uint8_t { left, right };

struct Join {
  JoinStrategy strategy = JoinStrategy::sort_merge;
  JoinType type = JoinType::inner;
  std::string_view type_name = "Inner";  // as Spark writes it
  Expressions left_keys;
  Expressions right_keys;
  std::optional<Side> build_side;
  std::string_view condition;
  bool skew_split = false;

  [[nodiscard]] bool shuffled() const {
    return strategy == JoinStrategy::sort_merge || strategy == JoinStrategy::shuffled_hash;
  }
  [[nodiscard]] const Expressions& keys(Side side) const { return side == Side::left ? left_keys : right_keys; }
};
Join read_join(const Node& node);

enum class Partitioning : uint8_t { unknown, hash, range, round_robin, single };
enum class ShuffleOrigin : uint8_t { unknown, planner, repartition_by_column, repartition_by_number, rebalance };

struct Shuffle {
  Partitioning partitioning = Partitioning::unknown;
  Expressions keys;
  int64_t partitions = 0;
  ShuffleOrigin origin = ShuffleOrigin::unknown;
  int64_t advisory_bytes = 0;  // if a write asks for partitions of a size of its own
};
Shuffle read_shuffle(const Node& node);

struct ShuffleRead {
  bool coalesced = false;
  bool skewed = false;
  bool local = false;
};
ShuffleRead read_shuffle_read(const Node& node);

struct Scan {
  std::string table;  // its catalog name, or else the name of its root folder, or empty; may be sent elsewhere
  std::string format;
  const TableFormat* table_format = nullptr;
  std::string_view location;  // its paths, or a table format's snapshot and filters
  Expressions columns;
  Expressions pushed_filters;
  Expressions partition_filters;
  Expressions data_filters;
  bool takes_filters = false;  // it can skip rows, and `pushed_filters` has all that it was given
};
Scan read_scan(const Node& node);

// Whether each of a scan's files has to be read by one task, as far as its location shows.
bool cannot_be_split(const Node& scan);

// A column's type in a file scan's schema, such as "decimal(9,2)". Empty if unknown.
std::string_view read_column_type(const Node& scan, const std::string& column);

// Whether the schema of the files is logged whole, so that a column which it lacks is a partition column.
bool has_whole_schema(const Node& scan);

// The table that a command writes to, or else the name of its root folder, or empty.
std::string read_written_table(const Node& node);

struct Aggregate {
  Expressions keys;
  Expressions functions;
  bool partial = false;
};
Aggregate read_aggregate(const Node& node);

struct WindowFunction {
  std::string_view call;
  std::string frame;  // in SQL's words; empty for a function that ignores its frame
};

struct Window {
  Expressions partition_keys;
  Expressions order;
};
Window read_window(const Node& node);
std::vector<WindowFunction> read_window_functions(const Node& node);

struct Cast {
  std::string_view operand;
  std::string_view type;  // without its precision; one of Spark's own type names
};
// The cast that a join key consists of, under any wrappers that normalise floating-point numbers.
std::optional<Cast> find_cast(std::string_view key);

// The arguments of the functions that a Python node calls.
Expressions read_udf_arguments(const Node& node);

// The first bracketed list in the node's text: a Project's columns, a Sort's order.
Expressions read_list(const Node& node);

// What follows the operator's name, and the columns that some engines list first: a Filter's condition.
std::string_view read_arguments(const Node& node);

// The same without what only Spark's developers can read, for an operator of which nothing better is known.
std::string_view read_own_words(const Node& node);

// A term of a sort order, without the defaults that Spark spells out.
std::string_view without_default_order(std::string_view term);

// A Generate's generator call, "explode(tags#3)", or a Filter's condition without a vendor's additions.
std::string_view read_first_argument(const Node& node);

}  // namespace sparkwatch
