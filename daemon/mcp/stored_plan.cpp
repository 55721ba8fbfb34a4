#include "mcp/stored_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

#include "model/text.hpp"
#include "model/units.hpp"
#include "text/terminal.hpp"

namespace sparkwatch::mcp {
namespace {

using Json = boost::json::value;

std::string brief(const Json& text) { return clipped(printable(text.as_string()), 200); }

std::string operator_line(const Json& node) {
  std::vector<std::string> figures;
  const auto add = [&](std::string_view key, std::string (*format)(int64_t), std::string_view unit) {
    const int64_t* figure = node.at(key).if_int64();
    if (figure != nullptr && (*figure > 0 || key == "rows")) figures.push_back(format(*figure).append(unit));
  };
  add("rows", format_count, " rows");
  add("time_ms", format_duration, "");
  add("bytes", format_bytes, "");
  add("spill_bytes", format_bytes, " spilled");
  std::string line(trimmed(brief(node.at("operator")) + " " + brief(node.at("detail"))));
  if (!figures.empty()) line += fmt::format(" [{}]", fmt::join(figures, ", "));
  for (const Json& fact : node.at("facts").as_array()) line += "; " + brief(fact);
  return node.at("finding_ids").as_array().empty() ? line : line + "  <-- finding";
}

std::string outline(const Json& query, std::optional<int64_t> top_node) {
  constexpr size_t kDeepestIndent = 60;
  std::map<int64_t, const Json*> nodes;
  std::optional<int64_t> top = top_node;
  for (const Json& node : query.at("nodes").as_array()) {
    if (!node.at("drawn").as_bool()) continue;
    nodes[node.at("id").as_int64()] = &node;
    if (!top) top = node.at("id").as_int64();
  }
  if (!top) return query.at("omitted_nodes") == 0 ? "It has no SQL plan.\n" : "Its plan is too large to be kept.\n";
  if (!nodes.contains(*top)) throw std::invalid_argument(fmt::format("This plan has no operator {}.", *top));
  std::map<int64_t, std::vector<int64_t>> inputs;
  for (const Json& flow : query.at("flows").as_array())
    inputs[flow.at("to").as_int64()].push_back(flow.at("from").as_int64());

  std::string text = "Plan, by node id; an operator's inputs are indented under it, and times are over all tasks:\n";
  std::set<int64_t> shown;
  for (std::vector pending{std::pair(*top, size_t{0})}; !pending.empty();) {
    const auto [id, depth] = pending.back();
    pending.pop_back();
    const bool is_new = shown.insert(id).second;
    text += fmt::format("{:{}}{} {}\n", "", std::min(depth, kDeepestIndent), id,
                        is_new ? operator_line(*nodes.at(id)) : "(as above)");
    if (!is_new) continue;
    std::for_each(inputs[id].rbegin(), inputs[id].rend(),
                  [&, below = depth + 1](int64_t input) { pending.emplace_back(input, below); });
  }
  return text;
}

std::string longest_stages(const Json& query) {
  constexpr size_t kMostStages = 5;
  std::multimap<int64_t, const Json*, std::greater<>> stages;
  for (const Json& stage : query.at("stages").as_array()) stages.emplace(stage.at("duration_ms").as_int64(), &stage);
  std::string text;
  for (size_t count = 0; const auto& [duration_ms, stage] : stages) {
    if (count++ == kMostStages)
      return text + fmt::format("And {}.\n", counted(stages.size() - kMostStages, "shorter stage"));
    text += fmt::format("Stage {}: {}, {}", stage->at("id").as_int64(), format_duration(duration_ms),
                        counted(stage->at("task_count").as_int64(), "task"));
    if (const Json& times = stage->at("task_run_time_ms"); times.is_object() && times.at("max").is_number()) {
      text +=
          fmt::format(", median {}, slowest {}", format_duration(std::llround(times.at("median").to_number<double>())),
                      format_duration(std::llround(times.at("max").to_number<double>())));
    }
    text += "\n";
  }
  return text;
}

std::string worst_findings(const Json& query) {
  constexpr size_t kMostFindings = 5;
  const boost::json::array& findings = query.at("findings").as_array();
  std::string text;
  for (size_t at = 0; at < std::min(findings.size(), kMostFindings); ++at) {
    const Json& finding = findings[at];
    text += fmt::format("{}[{}]: {}\n", brief(finding.at("severity")), brief(finding.at("kind")),
                        brief(finding.at("summary")));
  }
  return text;
}

}  // namespace

std::string stored_plan_text(std::string_view query_json, std::optional<int64_t> top_node) {
  const Json query = boost::json::parse(query_json);
  std::string text = fmt::format("Query {} of {}, {}, {}: {}\n", query.at("key").as_int64(),
                                 brief(query.at("application").at("id")), brief(query.at("status")),
                                 format_duration(query.at("duration_ms").as_int64()), brief(query.at("description")));
  text += worst_findings(query) + longest_stages(query);
  if (const boost::json::array* changes = query.at("adaptive_changes").if_array()) {
    for (const Json& change : *changes) text += "AQE: " + brief(change) + "\n";
  }
  return text + "\n" + outline(query, top_node);
}

}  // namespace sparkwatch::mcp
