#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the lists of runs and of findings have in common.
namespace sparkwatch {

// A place in a descending order of rows, which later rows and retention leave alone.
struct Cursor {
  int64_t group = INT64_MAX;  // the severity, where the order begins with it
  int64_t value = INT64_MAX;
  int64_t row = INT64_MAX;
};

// In the one case that a search compares, for any script.
std::string case_folded(std::string_view text);

struct Search {
  std::vector<std::string> words;  // case-folded
  Cursor after;
  size_t limit = 0;

  [[nodiscard]] bool matches(std::string_view text) const;
};

template <typename Row>
struct Found {
  // One search looks at no more rows than this, so a page may be short without being the last.
  static constexpr int kMostExamined = 2000;

  std::vector<Row> rows;
  std::optional<Cursor> next;  // empty on the last page

  // Takes each row in turn, and returns whether to go on. `load` gives the row if it `is_wanted`.
  bool consider(const Search& search, const Cursor& place, bool is_wanted, const auto& load) {
    if (examined_++ == kMostExamined || (is_wanted && rows.size() == search.limit)) {
      next = last_;
      return false;
    }
    if (is_wanted) rows.push_back(load());
    last_ = place;
    return true;
  }

 private:
  int examined_ = 0;
  Cursor last_;
};

}  // namespace sparkwatch
