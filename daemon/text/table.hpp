#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/terminal.hpp"

namespace sparkwatch {

// Rows under a heading. Cells hold any text, which each form keeps as text.
struct Table {
  struct Column {
    std::string heading;
    bool is_figure = false;  // aligned to the right
  };

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;

  [[nodiscard]] std::string text(const Terminal& terminal) const;
  [[nodiscard]] std::string markdown() const;
  // RFC 4180. A spreadsheet runs a cell that starts like a formula, so such text gets an apostrophe before it.
  [[nodiscard]] std::string csv() const;
};

}  // namespace sparkwatch
