#pragma once

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Statement.h>

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

// Between C++ values and columns. A tuple or an array stands for a run of columns, so a table lists its fields once, as
// a `std::tie`, for both directions.
namespace sparkwatch {

struct Blob {
  std::string_view bytes;
};

// A list of texts or numbers is one column, with ASCII's unit separator after each item.
inline constexpr char kItemEnd = '\x1f';

void each_item(std::string_view list, const auto& hear) {
  for (size_t end = list.find(kItemEnd); end != std::string_view::npos; end = list.find(kItemEnd)) {
    hear(list.substr(0, end));
    list.remove_prefix(end + 1);
  }
}

bool has_item(std::string_view list, std::string_view item);
std::string list_text(const std::vector<std::string>& items);
void read_list(std::string_view text, std::vector<std::string>& items);

template <std::integral Number>
std::string list_text(const std::vector<Number>& numbers) {
  std::string text;
  for (const Number number : numbers) text.append(std::to_string(number)).push_back(kItemEnd);
  return text;
}

template <std::integral Number>
void read_list(std::string_view text, std::vector<Number>& numbers) {
  numbers.clear();
  each_item(text, [&](std::string_view item) { std::from_chars(item.begin(), item.end(), numbers.emplace_back()); });
}

// Inserts or updates one row, with a parameter for each of the comma-separated columns. An update leaves the `kept`
// ones alone, and so their indexes too, which SQLite would write again even for the same value.
std::string upsert_statement(std::string_view table, std::string_view columns,
                             std::initializer_list<std::string_view> kept = {});

template <typename Value, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Parts>
inline constexpr bool kIsA<Template<Parts...>, Template> = true;

// `last` is the number of the last parameter that is bound.
template <typename Value>
void bind_columns(SQLite::Statement& statement, int& last, const Value& value) {
  if constexpr (requires { std::tuple_size<Value>::value; }) {
    std::apply([&](const auto&... parts) { (bind_columns(statement, last, parts), ...); }, value);
  } else if constexpr (kIsA<Value, std::optional>) {
    value ? bind_columns(statement, last, *value) : statement.bind(++last);
  } else if constexpr (kIsA<Value, std::vector>) {
    statement.bind(++last, list_text(value));
  } else if constexpr (std::is_same_v<Value, Blob>) {
    statement.bind(++last, static_cast<const void*>(value.bytes.data()), static_cast<int>(value.bytes.size()));
  } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    statement.bind(++last, static_cast<int64_t>(value));
  } else {
    statement.bind(++last, value);
  }
}

// NULL is read as zero or empty, unless the field is optional.
template <typename Value>
void read_columns(SQLite::Statement& row, int& next, Value& value) {
  if constexpr (requires { std::tuple_size<Value>::value; }) {
    std::apply([&](auto&... parts) { (read_columns(row, next, parts), ...); }, value);
  } else if constexpr (kIsA<Value, std::optional>) {
    const bool is_null = row.isColumnNull(next);
    read_columns(row, next, value.emplace());
    if (is_null) value.reset();
  } else if constexpr (kIsA<Value, std::vector>) {
    read_list(row.getColumn(next++).getString(), value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = row.getColumn(next++).getString();
  } else if constexpr (std::is_floating_point_v<Value>) {
    value = row.getColumn(next++).getDouble();
  } else {
    value = static_cast<Value>(row.getColumn(next++).getInt64());
  }
}

// Steps to the next row and reads it into `fields`. Returns whether there was one.
template <typename... Fields>
bool read_row(SQLite::Statement& rows, Fields&&... fields) {
  if (!rows.executeStep()) return false;
  int next = 0;
  (read_columns(rows, next, fields), ...);
  return true;
}

}  // namespace sparkwatch
