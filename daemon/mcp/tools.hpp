#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.hpp"

// What a model can ask. The answers are text, which takes a fraction of the tokens of the API's JSON.
namespace sparkwatch::mcp {

struct Parameter {
  std::string_view name;
  std::string_view description;
  bool is_integer = false;
  bool is_required = false;
};

// Each is of its parameter's type, and the required ones are there.
struct Arguments {
  std::map<std::string_view, std::string> texts;
  std::map<std::string_view, int64_t> integers;

  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;
  [[nodiscard]] std::optional<int64_t> integer(std::string_view name) const;
};

struct Tool {
  std::string_view name;
  std::string_view description;
  std::vector<Parameter> parameters;
  std::string (*write)(Database&, const Arguments&);

  // Cut to a size that leaves a model room to think. Throws with a message for the model.
  [[nodiscard]] std::string answer(Database& database, const Arguments& arguments) const;
};

const std::vector<Tool>& tools();

}  // namespace sparkwatch::mcp
