#include "detectors/advice/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/expressions.hpp"

namespace sparkwatch {

std::string listed(std::span<const std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(items.first(items.size() - 1), ", "), items.back());
}

std::string named(std::span<const std::string> names, std::string_view otherwise) {
  constexpr size_t kMostNames = 5;
  if (names.empty()) return std::string(otherwise);
  const std::string shown = fmt::format("`{}`", fmt::join(names.first(std::min(names.size(), kMostNames)), "`, `"));
  return names.size() <= kMostNames ? shown : fmt::format("{} and {} more", shown, names.size() - kMostNames);
}

std::string named(const std::string& name, std::string_view otherwise) {
  return name.empty() ? std::string(otherwise) : "`" + name + "`";
}

std::string joined(std::span<const std::string_view> expressions) {
  return without_ids(fmt::to_string(fmt::join(expressions, ", ")));
}

}  // namespace sparkwatch
