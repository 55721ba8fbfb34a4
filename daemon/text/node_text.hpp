#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/plan.hpp"

// An operator in words, for the plan tree and for a finding's excerpt of it. All of it is printable.
namespace sparkwatch {

// Codegen groups, input adapters and query stages, which no view draws.
bool is_wrapper(const Node& node);
// The node itself, or the first one below it that is no wrapper.
NodeIndex unwrapped(const Plan& plan, NodeIndex index);

std::string node_name(const Node& node);
// What it works on: "Inner on customer_id = id", "hash by customer_id, 200 partitions".
std::string node_detail(const Node& node);
// Further lines, such as a scan's "columns: id bigint, total double" and a window's functions.
std::vector<std::string> node_facts(const Node& node);

constexpr std::array<std::string_view, 4> kFigureNames{"rows", "time", "bytes", "spill"};
// In the order of kFigureNames; empty where nothing was reported, and for a spill of zero.
std::array<std::string, 4> node_figures(const Node& node);

}  // namespace sparkwatch
