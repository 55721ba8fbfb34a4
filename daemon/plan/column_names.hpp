#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/plan.hpp"
#include "plan/expressions.hpp"

namespace sparkwatch {

// Takes column names out of a plan's expressions, and nothing else. A literal is printed unquoted and can look just
// like `name#12`, so within an expression only attributes that the plan itself defines are believed.
class ColumnNames {
 public:
  explicit ColumnNames(const Plan& plan);

  // Each once, in order of appearance.
  [[nodiscard]] std::vector<std::string> in(const Expressions& expressions) const;

  // The scans that produce the attributes of an expression, each once, with kNoNode for attributes that are computed.
  [[nodiscard]] std::vector<NodeIndex> scans_behind(std::string_view expression) const;

 private:
  struct Definition {
    std::string_view name;
    std::string_view formula;  // of an alias
    NodeIndex scan = kNoNode;
  };

  void define_stored(const Node& node, NodeIndex scan);
  void define(std::string_view item);
  [[nodiscard]] const Definition* find(std::string_view expression, const AttributeUse& use) const;
  void collect(std::string_view expression, int depth, std::vector<std::string>& names) const;

  std::unordered_map<std::string_view, Definition> definitions_;  // by attribute id
};

}  // namespace sparkwatch
