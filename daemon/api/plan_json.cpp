#include "api/plan_json.hpp"

#include <map>

#include "api/finding_json.hpp"
#include "api/model_json.hpp"
#include "api/operator_json.hpp"
#include "api/plan_drawing.hpp"
#include "model/statistics.hpp"
#include "model/units.hpp"
#include "plan/dialect.hpp"
#include "plan/node_figures.hpp"
#include "plan/plan_walks.hpp"
#include "text/node_text.hpp"

namespace sparkwatch {
namespace {

const char* role_text(Role role) {
  static const std::map<Role, const char*> kNames{{Role::scan, "scan"},           {Role::cache_scan, "cache_scan"},
                                                  {Role::filter, "filter"},       {Role::project, "project"},
                                                  {Role::join, "join"},           {Role::aggregate, "aggregate"},
                                                  {Role::window, "window"},       {Role::sort, "sort"},
                                                  {Role::shuffle, "shuffle"},     {Role::shuffle_read, "shuffle_read"},
                                                  {Role::broadcast, "broadcast"}, {Role::subquery, "subquery"},
                                                  {Role::generate, "generate"},   {Role::expand, "expand"},
                                                  {Role::union_all, "union"},     {Role::limit, "limit"},
                                                  {Role::python, "python"},       {Role::write, "write"}};
  const auto found = kNames.find(role);
  return found == kNames.end() ? "other" : found->second;
}

void add_operator(JsonWriter& json, const Node& node) {
  json.member("operator", node_name(node))
      .member("role", role_text(node.role))
      .member("detail", clipped(node_detail(node)))
      .member("rows", own_rows(node))
      .member("time_ms", own_time_ms(node))
      .member("bytes", own_bytes(node))
      .member("spill_bytes", own_spill_bytes(node));
}

void add_drawn_node(JsonWriter& json, const Node& node) {
  add_operator(json, node);
  json.member("text", clipped(node.text));
  json.key("facts").begin_array();
  for (const std::string& fact : node_facts(node)) json.value(clipped(fact));
  json.end_array();
}

void add_drawn_nodes(JsonWriter& json, const Plan& plan, const PlanDrawing& drawing,
                     std::span<const Finding> findings) {
  std::map<NodeIndex, std::vector<std::string>> marks;
  for (const Finding& finding : findings) {
    if (finding.node_id) marks[drawing.node_for(*finding.node_id)].push_back(finding.id);
  }
  json.key("nodes").begin_array();
  for (NodeIndex index = 0; index < plan.size(); ++index) {
    if (!plan[index].id) continue;
    const bool drawn = drawing.drawn[index];
    add_node(json.begin_object(), plan[index]).member("drawn", drawn);
    if (drawn) add_drawn_node(json.member("finding_ids", marks[index]), plan[index]);
    json.end_object();
  }
  json.end_array();
}

void add_flows(JsonWriter& json, const Plan& plan, const PlanDrawing& drawing) {
  // Children first, so that a long chain of projections is walked once.
  std::vector<std::optional<int64_t>> rows(plan.nodes.size());
  for (NodeIndex index = plan.size() - 1; index >= 0; --index) {
    const std::span<const NodeIndex> inputs = inputs_of(plan, index);
    const bool passes_on = keeps_rows(plan[index]) && !inputs.empty();
    rows[index] = passes_on ? rows[inputs.front()] : rows_from(plan, index);
  }
  json.key("flows").begin_array();
  for (const auto& [from, to] : drawing.flows) {
    json.begin_object()
        .member("from", plan[from].id)
        .member("to", plan[to].id)
        .member("rows", rows[from])
        .member("subquery", plan[from].role == Role::subquery)
        .end_object();
  }
  json.end_array();
}

void add_codegen_groups(JsonWriter& json, const Plan& plan, const PlanDrawing& drawing) {
  // Numbers start again in each subquery, so a group is known by its own node.
  std::vector<NodeIndex> group_of(plan.nodes.size(), kNoNode);
  std::map<NodeIndex, std::vector<int32_t>> members;
  for (NodeIndex index = 0; index < plan.size(); ++index) {
    const Node& node = plan[index];
    if (node.role == Role::codegen) {
      group_of[index] = index;
    } else if (node.parent != kNoNode && node.codegen_id && node.role != Role::subquery) {
      group_of[index] = group_of[node.parent];
    }
    if (node.id && drawing.drawn[index] && group_of[index] != kNoNode) members[group_of[index]].push_back(*node.id);
  }
  json.key("codegen_groups").begin_array();
  for (const auto& [group, ids] : members) {
    json.begin_object()
        .member("id", plan[group].id)
        .member("number", plan[group].codegen_id)
        .member("duration_ms", plan[group].total(Meaning::codegen_time))
        .member("node_ids", ids)
        .end_object();
  }
  json.end_array();
}

}  // namespace

void add_drawn_plan(JsonWriter& json, const Plan& plan, std::span<const Finding> findings) {
  const PlanDrawing drawing(plan);
  add_drawn_nodes(json, plan, drawing, findings);
  add_edges(json, plan);
  add_flows(json, plan, drawing);
  add_codegen_groups(json, plan, drawing);
}

void write_explained_query(JsonWriter& json, const Query& query, std::span<const Finding> findings) {
  json.begin_object()
      .member("id", query.id)
      .member("description", query.description)
      .member("status", name_of(query.status))
      .member("duration_seconds", ratio(query.duration_ms(), kSecondMs))
      .member("error", query.error ? std::optional<std::string_view>(query.error->message) : std::nullopt);
  json.key("nodes").begin_array();
  for (const Node& node : query.plan.nodes) {
    if (!node.id) continue;
    add_operator(add_node(json.begin_object(), node), node);
    const Engine* engine = engine_of(node);
    json.member("disk_spill_bytes", node.total(Meaning::disk_spill))
        .member("engine", engine == nullptr ? std::nullopt : std::optional(engine->name));
    add_operator_arguments(json, node);
    json.end_object();
  }
  add_edges(json.end_array(), query.plan).key("stages").begin_array();
  for (const auto& stage : query.stages) {
    for (const StageAttempt& attempt : stage->attempts)
      add_stage(json.begin_object(), summarise(*stage, attempt)).end_object();
  }
  json.end_array().key("findings").begin_array();
  for (const Finding& finding : findings) json.raw(finding_json(finding));
  json.end_array().end_object();
}

}  // namespace sparkwatch
