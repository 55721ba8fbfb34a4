#include "store/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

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

std::string upsert_statement(std::string_view table, std::string_view columns) {
  std::string values = "?1";
  for (int64_t comma = 0; comma < std::ranges::count(columns, ','); ++comma) values += fmt::format(", ?{}", comma + 2);
  return fmt::format("INSERT INTO {0} ({1}) VALUES ({2}) ON CONFLICT DO UPDATE SET ({1}) = ({2})", table, columns,
                     values);
}

}  // namespace sparkwatch
