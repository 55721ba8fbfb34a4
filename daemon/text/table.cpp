#include "text/table.hpp"

#include <algorithm>

#include "text/markdown.hpp"

namespace sparkwatch {
namespace {

std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  const size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(cell[first]) != std::string_view::npos) {
    cell.insert(0, "'");
  }
  // Some locales split at semicolons.
  if (cell.find_first_of("\",;") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::vector<std::string> headings_of(const Table& table) {
  std::vector<std::string> headings;
  headings.reserve(table.columns.size());
  for (const Table::Column& column : table.columns) headings.push_back(column.heading);
  return headings;
}

}  // namespace

std::string Table::text(const Terminal& terminal) const {
  constexpr size_t kWidestCell = 44;
  std::vector<std::vector<std::string>> lines{headings_of(*this)};
  lines.insert(lines.end(), rows.begin(), rows.end());
  std::vector<size_t> widths(columns.size());
  for (std::vector<std::string>& cells : lines) {
    for (size_t at = 0; at < cells.size(); ++at) {
      cells[at] = terminal.width > 0 ? shortened(printable(cells[at]), kWidestCell) : printable(cells[at]);
      widths[at] = std::max(widths[at], display_width(cells[at]));
    }
  }
  std::string text;
  for (const std::vector<std::string>& cells : lines) {
    std::string line;
    for (size_t at = 0; at < cells.size(); ++at) {
      const std::string padding(widths[at] - display_width(cells[at]), ' ');
      line += (columns[at].is_figure ? padding + cells[at] : cells[at] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += (text.empty() ? terminal.paint(Colour::bold, line) : line) + "\n";
  }
  return text;
}

std::string Table::markdown() const {
  const auto line = [](const std::vector<std::string>& cells) {
    std::string text = "|";
    for (const std::string& cell : cells) text += " " + markdown_escaped(cell) + " |";
    return text + "\n";
  };
  std::string text = line(headings_of(*this)) + "|";
  for (const Column& column : columns) text += column.is_figure ? "--:|" : "---|";
  text += "\n";
  for (const std::vector<std::string>& row : rows) text += line(row);
  return text;
}

std::string Table::csv() const {
  const auto line = [](const std::vector<std::string>& cells) {
    std::string text;
    for (size_t at = 0; at < cells.size(); ++at) text += (at > 0 ? "," : "") + csv_cell(cells[at]);
    return text + "\r\n";
  };
  std::string text = line(headings_of(*this));
  for (const std::vector<std::string>& row : rows) text += line(row);
  return text;
}

}  // namespace sparkwatch
