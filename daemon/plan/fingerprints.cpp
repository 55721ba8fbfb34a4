#include "plan/fingerprints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "model/hash.hpp"
#include "plan/caches.hpp"
#include "plan/function_calls.hpp"
#include "plan/node_figures.hpp"
#include "plan/operators.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch {
namespace {

// Of rows that the plan does not identify, such as those from JDBC or the driver, and of all that is made from them.
constexpr uint64_t kUnknownRows = 0;

uint64_t mixed_with(uint64_t hash, uint64_t number) { return stable_hash(fmt::to_string(number), hash); }

// Attribute ids differ each time that a query is built. They are kept only where nothing else tells functions apart.
std::string comparable(const Node& node, std::string_view text) {
  const bool is_opaque =
      node.role == Role::python || node.role == Role::other || contains(text, "UDF(") || contains(text, " more field");
  return is_opaque ? std::string(text) : without_ids(text);
}

uint64_t with_calls(const Node& node, uint64_t input) {
  std::set<std::string> calls;
  for (const std::string_view call : costly_calls(node)) calls.insert(comparable(node, call));
  if (node.role != Role::python && contains(node.text, "UDF(")) {
    // Only the id of its alias identifies a Scala function without a name.
    if (node.role != Role::project) return kUnknownRows;
    for (const std::string_view item : read_list(node)) {
      if (contains(item, "UDF(")) calls.emplace(item);
    }
  }
  return calls.empty() ? kUnknownRows : stable_hash(fmt::to_string(fmt::join(calls, ",")), input);
}

uint64_t with_operator(const Node& node, uint64_t hash) {
  if (node.role == Role::project) {
    for (const std::string_view item : read_list(node)) {
      if (contains(item, " more field")) return stable_hash(node.text, hash);
      if (contains(item, " AS ")) hash = stable_hash(comparable(node, item), hash);
    }
    return hash;
  }
  if (node.role == Role::python) return with_calls(node, hash);
  const bool only_moves_rows = (keeps_rows(node) && node.role != Role::window) || node.role == Role::shuffle ||
                               node.role == Role::broadcast || node.role == Role::subquery;
  if (only_moves_rows) return hash;
  hash = stable_hash(comparable(node, node.text), hash);
  // How far a partial aggregate gets depends on memory.
  return node.role == Role::aggregate ? hash : mixed_with(hash, static_cast<uint64_t>(own_rows(node).value_or(0)));
}

// What an operator's calls work on, past the projections whose formulas they do not use.
NodeIndex input_of_calls(const Plan& plan, NodeIndex caller, const Expressions& calls) {
  const auto is_used = [&](std::string_view item) {
    const size_t alias = item.rfind(" AS ");
    if (alias == std::string_view::npos) return contains(item, " more field");
    return std::ranges::any_of(calls, [&](std::string_view call) { return contains(call, item.substr(alias + 4)); });
  };
  NodeIndex input = caller + 1;
  while (plan[input].role == Role::project && plan[input].children.size() == 1 &&
         std::ranges::none_of(read_list(plan[input]), is_used)) {
    ++input;
  }
  return input;
}

bool gives_reusable_rows(const Node& node) {
  if (node.role == Role::aggregate) return !contains(node.text, "partial_") && !contains(node.text, "functions=[]");
  return node.role == Role::join || node.role == Role::window || node.role == Role::generate;
}

bool mentions_word(std::string_view text, std::string_view word) {
  const auto is_letter_at = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!is_letter_at(at - 1) && !is_letter_at(at + word.size())) return true;
  }
  return false;
}

}  // namespace

uint64_t ResultFingerprints::of_scan(const Node& node) {
  constexpr size_t kMostTables = 1000;
  const std::optional<int64_t> rows = own_rows(node);
  if (!rows) return kUnknownRows;
  if (node.name == "Range") return mixed_with(stable_hash(node.text), static_cast<uint64_t>(*rows));
  const Scan scan = read_scan(node);
  if (scan.location.empty() && (scan.table.empty() || !contains(node.name, "BatchScan"))) return kUnknownRows;
  if (versions_.size() == kMostTables) versions_.clear();
  const std::string table = scan.table.substr(scan.table.rfind('.') + 1);
  const uint64_t version = versions_.try_emplace(table, ++latest_version_).first->second;
  const std::string source =
      scan.location.empty() ? node.text
                            : fmt::format("{} {} {} {}", node.name, scan.location,
                                          fmt::join(scan.partition_filters, ","), fmt::join(scan.pushed_filters, ","));
  return stable_hash(fmt::format("{} {} {}", without_ids(source), *rows, own_bytes(node).value_or(0)), version);
}

std::vector<ReusableResult> ResultFingerprints::results_of(const Plan& plan) {
  std::vector<uint64_t> given(plan.nodes.size(), kUnknownRows);  // all of a node's inputs
  std::vector<uint64_t> output(plan.nodes.size(), kUnknownRows);
  for (NodeIndex index = plan.size() - 1; index >= 0; --index) {
    const Node& node = plan[index];
    if (node.role == Role::scan) {
      output[index] = of_scan(node);
    } else if (node.role == Role::cache_scan) {
      if (const std::optional<int64_t> id = cache_id(plan, index)) output[index] = mixed_with(0, *id);
    } else if (!node.children.empty() &&
               std::ranges::none_of(node.children, [&](NodeIndex child) { return output[child] == kUnknownRows; })) {
      given[index] = output[node.children.front()];
      for (const NodeIndex child : std::span(node.children).subspan(1))
        given[index] = mixed_with(given[index], output[child]);
      output[index] = with_operator(node, given[index]);
    }
  }

  std::vector<ReusableResult> results;
  for (NodeIndex index = 0; index < plan.size(); ++index) {
    const Node& node = plan[index];
    if (node.role == Role::subquery) index = node.subtree_end - 1;
    if (node.role == Role::subquery || node.is_copy || node.stage_ids.empty() || given[index] == kUnknownRows) continue;
    if (gives_reusable_rows(node)) {
      results.push_back({index, output[index]});
    } else if (const Expressions calls = costly_calls(node); !calls.empty()) {
      const uint64_t input = node.children.size() == 1 ? output[input_of_calls(plan, index, calls)] : given[index];
      const uint64_t fingerprint = with_calls(node, input);
      if (fingerprint != kUnknownRows) results.push_back({index, fingerprint, true});
    }
  }
  return results;
}

void ResultFingerprints::note_writes(const Plan& plan) {
  if (versions_.empty()) return;
  for (const Node& node : plan.nodes) {
    // MERGE, DELETE, TRUNCATE and the like are commands, which stand at the top.
    const bool is_at_top = node.parent == kNoNode || plan[node.parent].role == Role::adaptive_plan;
    if (node.role != Role::write && (node.role != Role::other || !is_at_top)) continue;
    std::erase_if(versions_,
                  [&](const auto& entry) { return entry.first.empty() || mentions_word(node.text, entry.first); });
  }
}

}  // namespace sparkwatch
