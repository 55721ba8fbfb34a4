#include "store/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "model/text.hpp"

namespace sparkwatch {

bool has_item(std::string_view list, std::string_view item) {
  bool found = false;
  each_item(list, [&](std::string_view each) { found |= each == item; });
  return found;
}

std::string list_text(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    std::ranges::replace_copy(item, std::back_inserter(text), kItemEnd, ' ');
    text += kItemEnd;
  }
  return text;
}

void read_list(std::string_view text, std::vector<std::string>& items) {
  items.clear();
  each_item(text, [&](std::string_view item) { items.emplace_back(item); });
}

std::string upsert_statement(std::string_view table, std::string_view columns,
                             std::initializer_list<std::string_view> kept) {
  std::vector<std::string> values;
  std::vector<std::string> updates;
  for (size_t start = 0, end = 0; start < columns.size(); start = end + 1) {
    end = std::min(columns.find(',', start), columns.size());
    const std::string_view column = trimmed(columns.substr(start, end - start));
    values.push_back(fmt::format("?{}", values.size() + 1));
    if (std::ranges::count(kept, column) == 0) updates.push_back(fmt::format("{} = {}", column, values.back()));
  }
  return fmt::format("INSERT INTO {} ({}) VALUES ({}) ON CONFLICT DO UPDATE SET {}", table, columns,
                     fmt::join(values, ", "), fmt::join(updates, ", "));
}

}  // namespace sparkwatch
