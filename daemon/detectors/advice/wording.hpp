#pragma once

#include <span>
#include <string>
#include <string_view>

// Phrases that summaries and advice share.
namespace sparkwatch {

// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> items);

// "`a`, `b`", or `otherwise` if there are no names. A long list is cut.
std::string named(std::span<const std::string> names, std::string_view otherwise);

// "`orders`", or `otherwise` if the name is unknown.
std::string named(const std::string& name, std::string_view otherwise);

// Expressions for the evidence: whole, without ids.
std::string joined(std::span<const std::string_view> expressions);

}  // namespace sparkwatch
