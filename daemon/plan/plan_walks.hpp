#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/plan.hpp"
#include "model/stage.hpp"
#include "plan/column_names.hpp"
#include "plan/operators.hpp"

// Ways through a plan that several detectors need. Each gives kNoNode where there is nothing to find.
namespace sparkwatch {

// It only arranges or converts the work of other operators.
bool is_scaffolding(const Node& node);

bool ran_in(const Node& node, const Stage& stage);
bool is_below(const Plan& plan, NodeIndex node, NodeIndex ancestor);

// Node ids change with each plan update, but the accumulators of an operator that has run do not.
int64_t anchor_of(const Plan& plan, NodeIndex node);
// A finding's operator in a later plan: by its anchor, or else by its name and its stage.
NodeIndex node_of(const Finding& finding, const Plan& plan);

// The operators that a stage ran, parents first, without exchanges and wrappers.
std::vector<NodeIndex> operators_of(const Plan& plan, const Stage& stage);
// Without those that stand in for a broadcast.
std::vector<NodeIndex> shuffles_read_by(const Plan& plan, const Stage& stage);
NodeIndex shuffle_written_by(const Plan& plan, const Stage& stage);

// The `coalesce` call that decides how many tasks a stage has.
NodeIndex coalesce_in(const Plan& plan, const Stage& stage);

// For each row of the stage's metrics, the input of a Union that its task ran, or kNoNode.
std::vector<NodeIndex> union_inputs_by_task(const Plan& plan, const Stage& stage);

// Those of the stages that ran operators which the plan does not show yet. When AQE changes a cached plan or a
// subquery, Spark logs the new operators only with the next change to the main plan.
std::vector<const Stage*> stages_ahead_of(const Plan& plan, std::vector<const Stage*> stages);

// How AQE arranged the reading of a shuffle.
ShuffleRead reading_of(const Plan& plan, NodeIndex shuffle);

// Whether it gives exactly the rows that it is given.
bool keeps_rows(const Node& node);

// The nearest operator at or below `node` that is not one of those.
NodeIndex row_source(const Plan& plan, NodeIndex node);

// The nearest operator above that does more than keep, filter or limit its rows.
NodeIndex consumer_of(const Plan& plan, NodeIndex node);

// The shuffle that feeds a join's side with nothing but a sort between them.
NodeIndex shuffle_under(const Plan& plan, NodeIndex join, Side side);

// The rows that reach the parent of `node`: by the shuffle's own count where there is one, since what is read from it
// is inflated by reuse and by skew splits. With a stage, operators in it count only what they gave there.
std::optional<int64_t> rows_from(const Plan& plan, NodeIndex node, const Stage* stage = nullptr);

// The rows that an attempt read, also where its tasks counted batches.
int64_t rows_read_by(const Plan& plan, const Stage& stage, const StageAttempt& attempt);

// What one task read from one shuffle.
TaskVolume read_from(const Plan& plan, NodeIndex shuffle, const Stage& stage, const Task& task);

// The write that takes a node's rows, or kNoNode.
NodeIndex write_above(const Plan& plan, NodeIndex node);

// A metric's values in one stage, or null.
const MetricColumn* column_of(const Node& node, Meaning meaning, const Stage& stage);
// The sum of the node's metrics with that meaning, in one task.
int64_t value_in(const Node& node, Meaning meaning, const Stage& stage, const Task& task);

// The table that the keys come from, or else the only one below `node`. Empty if there is no telling.
std::string table_behind(const Plan& plan, const ColumnNames& names, NodeIndex node, const Expressions& keys = {});

// Whether AQE planned the part of the query that holds this node.
bool is_adaptive(const Plan& plan, NodeIndex node);
// Whether a stream keeps state, which pins its partitioning to its checkpoint.
bool is_stateful(const Plan& plan);

bool can_broadcast(JoinType type, Side side);
inline Side other(Side side) { return side == Side::left ? Side::right : Side::left; }
inline const char* name_of(Side side) { return side == Side::left ? "left" : "right"; }

}  // namespace sparkwatch
